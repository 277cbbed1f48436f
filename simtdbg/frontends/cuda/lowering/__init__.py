"""From the typed tree to IR, one function and one side at a time."""
