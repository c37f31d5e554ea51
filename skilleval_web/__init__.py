"""The Django project and every way in."""
