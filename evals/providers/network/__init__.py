"""What every adapter needs of HTTP: a client, a deadline, and the reading of errors."""
