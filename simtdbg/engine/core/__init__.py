"""The engine's hot paths, in the restricted Python that `pynative/subset.py` describes.

By convention `m` is the machine's root record, `width` the lanes of a warp (1 for the host) and `mask` the
active ones. An instruction's handler takes `(m, warp, code, frame, mask, width)` and returns the next pc.
"""
