"""The unit that builds a kernel for some dtypes and a tiling key, as CANN generates one."""

from collections.abc import Collection, Iterator, Mapping

from tuner.plan.ascendc.dtypes import DTYPES
from tuner.plan.ascendc.entry import NAME, Entry
from tuner.plan.ascendc.records import Call, Config, Structure


def parameter_macros(config: Config, call: Call) -> dict[str, str]:
    """An absent parameter has the dtype and the format that go with those of the others."""
    arguments = [*zip(config.inputs + config.outputs, call.inputs + call.outputs, strict=True)]
    position = max(
        range(max((len(parameter.dtypes) for parameter, _ in arguments), default=0)),
        key=lambda at: sum(p.dtypes[at : at + 1] == (t[0].dtype,) for p, t in arguments if t),
        default=0,
    )
    macros: dict[str, str] = {}
    for parameter, tensors in arguments:
        dtypes = [tensor.dtype for tensor in tensors] or parameter.dtypes[position:]
        formats = [tensor.format for tensor in tensors] or parameter.formats[position:]
        name = parameter.name.upper()
        if dtypes and (dtype := DTYPES.get(dtypes[0])):
            macros |= {f"DTYPE_{name}": dtype.type, f"ORIG_DTYPE_{name}": dtype.code}
        if formats:
            macros[f"FORMAT_{name}"] = f"FORMAT_{formats[0]}"
    return macros


def definitions(structures: Mapping[str, Structure], known: Collection[str]) -> str:
    """The kernel's side of tiling data that the host made by macros, but for the `known` types."""
    done = set(known)

    def define(name: str) -> Iterator[str]:
        if name in done or name not in structures:
            return
        done.add(name)
        size, members = structures[name]
        fields, end = [], "0"
        for member, type_, offset, length in members:
            yield from define(type_)
            fields.append(f"char standin_before_{member}[{offset} - ({end})];")
            fields.append(f"{type_} {member}{'' if length is None else f'[{length}]'};")
            end = f"{offset} + sizeof({member})"
        yield f"#ifndef STANDIN_FIELDS_{name}"  # the high-level API's own
        yield f"struct {name} {{ {' '.join(fields)} char standin_rest[{size} - ({end})]; }};"
        yield "#endif"

    lines = [line for name in structures for line in define(name)]
    return "\n".join(["#pragma pack(push, 1)", *lines, "#pragma pack(pop)"])


def unit_source(entry: Entry, macros: Mapping[str, str], types: str, default: str | None) -> bytes:
    lines = [f"#define {name} {value}" for name, value in macros.items()]
    lines += [types, f"using StandinTilingData = struct {default};" if default else ""]
    lines += [f'#include "{entry.file}"', f"STANDIN_ENTRY({NAME})"]
    return "\n".join(lines).encode(errors="surrogateescape")
