"""YAML and JSON are parsed into documents that remember their lines."""
