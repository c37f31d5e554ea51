"""A sandbox has no network. With the user's leave, a proxy outside it reaches some hosts."""
