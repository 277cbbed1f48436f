"""One module for each `Pane`. Its `draw` is a pure function from the state and a size to rows."""
