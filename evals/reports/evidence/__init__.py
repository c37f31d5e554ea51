"""A pair's evidence is read for its page, for `skilleval show` and for the API."""
