"""Each command's flags. What it does is imported when it runs, so that `--help` is quick."""
