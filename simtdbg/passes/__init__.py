"""IR to leaner IR: what the front end emits, made ready for the engine."""
