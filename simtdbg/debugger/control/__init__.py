"""Run control: moves a run forwards and backwards, and decides where it stops."""
