"""The commands that spend: run, compare, triggers, improve, trim and eval generate."""
