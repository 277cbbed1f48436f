"""The shape of a kernel launch."""

Triple = tuple[int, int, int]  # extents or coordinates: x, y, z
