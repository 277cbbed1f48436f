"""The hot paths, in the subset of Python that `engine.subset` describes."""
