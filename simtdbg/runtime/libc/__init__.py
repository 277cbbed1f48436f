"""The handlers behind the C library: files, `printf`, `scanf` and clocks."""
