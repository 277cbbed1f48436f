"""The command line. `main` picks the command, and each command is a module with `add_arguments` and `run`."""
