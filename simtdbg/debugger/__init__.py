"""Focus, breakpoints, the timeline, expressions and the table of commands. It draws nothing."""
