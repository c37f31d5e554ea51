"""What a comparison could not see, known before its calls or from its answers."""
