"""Pure functions from answers to scores to a verdict: no Django, no network."""
