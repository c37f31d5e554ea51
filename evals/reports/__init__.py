"""A run is read as a summary, and told as one report, which each renderer puts into its form."""
