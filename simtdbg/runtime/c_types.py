"""The C types of runtime calls' parameters. A handler's annotations are its signature in the table."""

from typing import Annotated

from simtdbg.ir.scalars import POINTER, Scalar

Int = Annotated[int, Scalar.S32]
Unsigned = Annotated[int, Scalar.U32]
Long = Annotated[int, Scalar.S64]
Size = Annotated[int, Scalar.U64]
Pointer = Annotated[int, POINTER]
Handle = Annotated[int, POINTER]  # an opaque pointer, such as a `cudaStream_t` or a `FILE *`
