"""Time travel: checkpoints, replay, and what is recorded along a run."""
