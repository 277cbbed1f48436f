"""MPI as it is for a program that is started without mpirun, and so has one rank."""
