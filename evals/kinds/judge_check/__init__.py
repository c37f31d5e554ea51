"""A judge check puts labelled pairs to a judge."""
