"""The terminal interface. It draws snapshots and sends commands, and has no debugging logic."""
