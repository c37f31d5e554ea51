"""These programs run beside hidden tests, and keep an exit on import from passing them."""
