"""A pair's evidence is read here, for its page, for `skilleval show` and for the API."""
