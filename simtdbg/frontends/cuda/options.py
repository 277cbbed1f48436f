"""What a compiler's command line would say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class CompileOptions:
    include_dirs: Sequence[Path] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    undefines: Sequence[str] = ()
    cuda_arch: int = 900
    confine_includes: bool = False  # include only from the sources' folders, `include_dirs` and the library
