"""Device models, and the rules that follow from their numbers."""
