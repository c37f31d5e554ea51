"""The REST API, and the callbacks that it promises."""
