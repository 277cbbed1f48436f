"""The terminal interface. It draws snapshots and makes requests, and has no debugging logic.

`app.py` opens it. Each folder imports only from those before it: text, model, panes, screen, input.
"""
