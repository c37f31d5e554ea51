"""`skilleval doctor` checks what a first run needs, and gives each problem its fix."""
