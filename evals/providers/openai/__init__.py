"""The adapters for OpenAI, and for the services that copy its APIs."""
