"""The debugger. `api.Debugger` is its entrance, and `commands/` is the command language on top of that.

Each of these imports only from those before it: target, values, history, breakpoints; the modules events,
session and run; control, inspection; api; commands. It draws nothing.
"""
