"""A git repository's skills are found and read, today's or a revision's."""
