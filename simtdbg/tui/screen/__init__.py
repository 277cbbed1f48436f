"""Lays the panes out, and sends the result to the terminal through Textual."""
