"""A module for each `Pane`, by its name. Its `draw` is a pure function from a scene and a size to rows."""
