"""One summary of a run, rendered for the terminal, JSON, JUnit and Markdown."""
