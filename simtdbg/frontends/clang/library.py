"""Finds the function of the built-in library that a symbol of clang's stands for."""

import re

from simtdbg.base.errors import UnsupportedError
from simtdbg.frontends.cuda.exports import Export, Exports
from simtdbg.ir.code import Side
from simtdbg.ir.datatypes import DataType, PointerType, RecordType

_DECLARED = re.compile(r"_Z\d+(\w+?)IL15__simt_overload(\d+)EE")
_FETCH = re.compile(r"_Z\d+(tex\w+?)I(?:\d+(\w+?)|([cahstijf]))ET_y[fi]+")
_MANGLED = {"c": "char", "a": "signed char", "s": "short", "i": "int", "f": "float"}
_MANGLED |= {"h": "unsigned char", "t": "unsigned short", "j": "unsigned"}
_UNDECLARED = re.compile(
    r"(?:undeclared identifier|no template named|unknown type name) "
    r"'((?:__|cuda|tex|surf|atomic|cu(?:blas|fft|rand|solver)|MPI_|nvjpeg|nvJitLink|syevj|gesvdj)\w+)'",
    re.IGNORECASE,
)
VECTOR = re.compile(r"(u?(char|short|int|long|longlong)|float|double)[1-4]")
# The library's structs that glibc's and NVIDIA's headers lay out in the same way. A test holds them to that.
SAME_LAYOUT = frozenset(
    "dim3 timespec timeval timezone tm div_t ldiv_t lldiv_t option utsname dirent cudaExtent cudaPos "
    "cudaPitchedPtr cudaChannelFormatDesc cudaMemcpy3DParms cudaPointerAttributes cudaFuncAttributes "
    "cudaMemLocation cudaKernelNodeParams cudaMemsetParams cudaHostNodeParams cudaMemAccessDesc "
    "cudaLaunchConfig_t cudaGraphNodeParams cudaGraphEdgeData_st cudaGraphExecUpdateResultInfo_st "
    "cudaMemAllocNodeParams cudaMemPoolProps cudaMemcpy3DPeerParms cudaIpcMemHandle_t "
    "cudaIpcEventHandle_t cudaResourceDesc cudaTextureDesc cudaLaunchAttributeValue "
    "CUlaunchConfig CUtensorMap CUctxCreateParams CUmemAllocationProp CUmemAccessDesc CUmemLocation "
    "CUDA_ARRAY_DESCRIPTOR CUDA_ARRAY3D_DESCRIPTOR CUDA_MEMCPY2D CUDA_MEMCPY3D CUDA_RESOURCE_DESC "
    "CUDA_TEXTURE_DESC".split()
)
# Only the library looks inside these. The headers make each at least as large, and zeros are a valid start.
OPAQUE = re.compile(r"long double|_IO_FILE|CU\w+_st|cudaArray|pthread_\w+|sem_t|omp_\w*lock_t|__simt_\w+")
_ALIASES = {
    r"__isoc(?:99|23)_(\w+)": r"\1",
    r"(strto\w+)_l": r"\1",
    r"(fopen|fseeko|ftello)64": r"\1",
    r"(cu(?:da)?[A-Z]\w+?)(?:_v\d)?(?:_ptds|_ptsz)?": r"\1",
    r"_Zn[wa]m": "malloc",
    r"_Zd[la]Pvm?": "free",
    "bcmp": "memcmp",
}


def find_export(library: Exports, symbol: str, side: Side, count: int | None) -> Export | None:
    """Returns the library's function for a symbol. `count` is the number of arguments, if this is a call."""
    if declared := _DECLARED.match(symbol):
        return library.overloads(declared[1])[int(declared[2])]
    if (fetch := _FETCH.fullmatch(symbol)) and count:
        return library.instance(f"{fetch[1]}<{fetch[2] or _MANGLED[fetch[3]]}>", count)
    name = symbol.removeprefix("simt.")
    for pattern, replacement in _ALIASES.items():
        name = found.expand(replacement) if (found := re.fullmatch(pattern, name)) else name
    if name.startswith("_Z"):
        return None
    overloads = library.overloads(f"__clang_{name}") or library.overloads(name)
    if not overloads and name.endswith("l") and side is Side.DEVICE:  # `long double` is `double` there
        overloads = library.overloads(name[:-1])
    overloads = [each for each in overloads if each.runs_on(side)]
    # C's function is the one with the right count of the widest parameters: `sin(double)`, but `abs(int)`.
    overloads.sort(key=lambda each: (len(each.parameters) != count, _rank(each, name)))
    if not overloads:
        return None
    for passed in (overloads[0].result, *overloads[0].parameters):
        if (record := _foreign_record(passed.type)) and not symbol.startswith("simt."):
            raise UnsupportedError(f"'{name}' through clang, whose '{record.name}' is not simtdbg's")
    return overloads[0]


def _rank(export: Export, name: str) -> int:
    types = [each.type.name for each in export.parameters]
    return 0 if name == "abs" and types == ["int"] else 1 + sum("float" in each for each in types)


def _foreign_record(type: DataType) -> RecordType | None:
    while isinstance(type, PointerType):
        type = type.target
    type = type.unqualified or type
    is_known = type.name in SAME_LAYOUT or OPAQUE.fullmatch(type.name) or VECTOR.fullmatch(type.name)
    return type if isinstance(type, RecordType) and not is_known else None


def is_gap(library: Exports, message: str) -> bool:
    """Returns whether an error of clang's is about a part of CUDA that it has not been given."""
    undeclared = _UNDECLARED.search(message)
    return bool(undeclared and library.knows(undeclared[1]))
