"""The user and the services that an answer deals with, the same for every runner."""
