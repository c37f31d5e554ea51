"""The readers of evals.json and of task folders, whose tasks a judge grades."""
