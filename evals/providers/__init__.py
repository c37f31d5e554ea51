"""One small adapter for each model SDK."""
