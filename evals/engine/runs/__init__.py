"""A run is submitted, laid out, stopped, resumed and ended."""
