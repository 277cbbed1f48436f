"""The instructions by which threads wait for each other or exchange values."""
