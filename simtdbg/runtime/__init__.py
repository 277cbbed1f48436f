"""What a program calls out to: the CUDA runtime API, streams, `printf`, files and clocks."""
