"""The machine: memory, warps, masks, scheduling, shadows and checkpoints. It only runs forwards."""
