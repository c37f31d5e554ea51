"""A rematch judges one arm's new answers against its old ones, to explain a drop."""
