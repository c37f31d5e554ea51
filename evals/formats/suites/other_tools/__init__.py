"""Other tools' suites. Each has one reader, which rewrites it as a tasks.yaml."""
