"""Questions about a class: whether it is complete, its special members, and its virtual functions.

Class bodies are read higher up, in `declarations`. Offsets and sizes are in `model/layout.py`.
"""
