"""The reader, schema and writer of tasks.yaml."""
