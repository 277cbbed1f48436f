"""The handlers of the CUDA runtime API: memory, copies, launches, streams, events, graphs and errors."""
