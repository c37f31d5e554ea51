"""The engine starts runs, performs their steps and ends them. It knows no kind by name."""
