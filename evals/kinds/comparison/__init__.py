"""A comparison runs a suite with a skill, against no skill or against another."""
