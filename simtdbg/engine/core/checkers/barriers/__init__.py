"""Finds barriers that a block's threads do not all reach together."""
