"""One call has a model write something: a draft of a suite, or edits to a skill."""
