"""Writes types as C++ would declare them, for `ptype`."""

import re

from simtdbg.ir.datatypes import ArrayType, DataType, EnumType, PointerType, RecordType


def type_text(data_type: DataType) -> str:
    """Formats a type as `ptype` does: one level of a struct or an enum, also behind pointers and in
    arrays.
    """
    inner = data_type
    while isinstance(inner, PointerType | ArrayType):
        inner = inner.target if isinstance(inner, PointerType) else inner.element
    prefix, _, suffix = data_type.name.partition(inner.name.removeprefix("const "))
    name = inner.name.removeprefix("const ")
    if isinstance(inner, EnumType):
        numbers = [-1, *inner.enumerators.values()]
        listed = (
            each if number == previous + 1 else f"{each} = {number}"
            for (each, number), previous in zip(inner.enumerators.items(), numbers, strict=False)
        )
        return f"{prefix}enum {name} {{{', '.join(listed)}}}{suffix}"
    if not isinstance(inner, RecordType):
        return data_type.name
    bases = ", ".join(f"public {field.type.name}" for field in inner.fields if field.base)
    lines = [f"{prefix}{'union' if inner.union else 'struct'} {name}{' : ' if bases else ''}{bases} {{"]
    for field in inner.fields:
        if not field.base:
            lines.append(
                f"    {declaration(field.type, field.name)}{f' : {field.bits[1]}' if field.bits else ''};"
            )
    return "\n".join([*lines, f"}}{suffix}"])


def declaration(data_type: DataType, name: str) -> str:
    declarator = re.search(r"(?<=\(\*)\)|\[", data_type.name)
    at = declarator.start() if declarator else len(data_type.name)
    head = data_type.name[:at].rstrip()
    return f"{head}{'' if head.endswith(('*', '&')) else ' '}{name}{data_type.name[at:]}"
