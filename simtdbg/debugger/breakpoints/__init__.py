"""The user's breakpoints and watchpoints, and the internal ones that implement them and each step."""
