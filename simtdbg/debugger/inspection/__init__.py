"""Read-only views of a stopped run, as plain data for clients to draw or print."""
