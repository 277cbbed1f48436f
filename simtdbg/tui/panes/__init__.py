"""One module for each pane: a pure function from a snapshot and a size to rows."""
