"""What MPI's handlers share: the constants of <mpi.h>, their decorator, and their way to fail."""

from collections.abc import Callable
from enum import IntEnum
from functools import wraps

from simtdbg.base.errors import UnsupportedError
from simtdbg.engine import FaultKind
from simtdbg.runtime.cuda.header_tables import macros
from simtdbg.runtime.libraries.calls import LibraryCall, LibraryError, library_call, require
from simtdbg.runtime.state import Communicator

CONSTANTS = {name.removeprefix("MPI_"): number for name, (number, _) in macros("mpi.h").items()}
NAMES = {
    number: name for name, (number, _) in macros("mpi.h").items()
}  # only handles have a number to themselves
COMMENTS = {number: comment for number, comment in macros("mpi.h").values() if comment}
WORLD, PROC_NULL, UNDEFINED = CONSTANTS["COMM_WORLD"], CONSTANTS["PROC_NULL"], CONSTANTS["UNDEFINED"]


class Error(IntEnum):
    MPI_ERR_BUFFER = 1
    MPI_ERR_COUNT = 2
    MPI_ERR_TYPE = 3
    MPI_ERR_TAG = 4
    MPI_ERR_COMM = 5
    MPI_ERR_RANK = 6
    MPI_ERR_ROOT = 7
    MPI_ERR_OP = 9
    MPI_ERR_TOPOLOGY = 10
    MPI_ERR_DIMS = 11
    MPI_ERR_ARG = 12
    MPI_ERR_TRUNCATE = 14
    MPI_ERR_OTHER = 15
    MPI_ERR_REQUEST = 19


class MpiCall:
    """One call, and the communicator whose error handler applies to it."""

    def __init__(self, own: LibraryCall) -> None:
        self.call, self.function, self.state = own.call, own.function, own.call.state
        self.returns_errors = self.state.communicators.get(WORLD, Communicator()).returns_errors

    def communicator(self, handle: int) -> Communicator:
        reason = "the communicator is MPI_COMM_NULL, was never created, or is freed"
        require(handle in self.state.communicators, Error.MPI_ERR_COMM, reason)
        self.returns_errors = self.state.communicators[handle].returns_errors
        return self.state.communicators[handle]

    def require_only_rank(self, rank: int, error: Error = Error.MPI_ERR_RANK) -> None:
        """A program that names another rank may be right under mpirun, so that is refused, and no finding."""
        require(rank >= 0, error, f"the rank is {rank}")
        if rank:
            raise UnsupportedError(f"{self.function} with rank {rank}: simtdbg runs one rank of MPI")

    def ints(self, pointer: int, count: int, letter: str = "i") -> tuple[int, ...]:
        require(count >= 0, Error.MPI_ERR_COUNT, f"the count is {count}")
        return self.call.load(pointer, f"{count}{letter}")

    def answer(self, pointer: int, value: int) -> None:
        require(pointer, Error.MPI_ERR_ARG, "the pointer for its result is null")
        self.call.store(pointer, "i", value)


def mpi_call(name: str, at_any_time: bool = False) -> Callable[[Callable[..., None]], Callable[..., int]]:
    """Marks a handler. As in MPI, an error ends the run unless the program has asked for its code."""

    def mark(handler: Callable[..., None]) -> Callable[..., int]:
        @wraps(handler)
        def serve(own: LibraryCall, *arguments: int) -> None:
            mpi = MpiCall(own)
            try:
                when = "after MPI_Finalize" if mpi.state.mpi_phase else "before MPI_Init"
                require(at_any_time or mpi.state.mpi_phase == 1, Error.MPI_ERR_OTHER, f"it is called {when}")
                handler(mpi, *arguments)
            except LibraryError as error:
                if mpi.returns_errors:
                    raise
                own.call.fault(
                    FaultKind.API_ERROR, f"{own.function} failed with {error.status.name}: {error.reason}"
                )

        return library_call(f"mpi_{name}", Error.MPI_ERR_OTHER)(serve)

    return mark
