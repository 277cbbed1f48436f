"""All the state that the screen is drawn from, and how it is fetched from the debugger."""
