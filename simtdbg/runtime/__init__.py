"""Answers the calls that a program makes to the outside: the CUDA runtime API and the C library's system
calls.

The library headers in `include` call out by name, the engine pauses, and `runtime.Runtime` runs the handler
that `table` lists. The handlers are in `cuda` and `libc`, and only `system` touches the real world.
"""
