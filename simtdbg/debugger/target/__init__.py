"""Facts about the debugged program and its stopped machine: where code is, threads, and divergence."""
