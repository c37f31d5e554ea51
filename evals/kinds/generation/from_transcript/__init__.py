"""Makes tasks from conversations with a real client."""
