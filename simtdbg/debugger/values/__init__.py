"""From an expression or a variable to a typed value, and from a value to text."""
