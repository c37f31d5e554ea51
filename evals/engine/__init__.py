"""Plan a run, claim and perform its steps, and finish it."""
