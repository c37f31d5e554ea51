"""The adapters for Claude, at Anthropic and on companies' clouds."""
