"""A plan is all that a run will do. These modules hold what plans of every kind share."""
