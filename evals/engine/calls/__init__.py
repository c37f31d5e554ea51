"""A model call is reused, or else reserved, made, retried and booked."""
