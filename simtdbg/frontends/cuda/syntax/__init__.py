"""What can be read from tokens without knowing what any name means."""
