"""Write workloads into a space's TOML, and leave the rest of its text as it is."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array, Table

from tuner.errors import InputError
from tuner.records import Fields


def workloads_toml(workloads: Sequence[Fields]) -> str:
    """`workloads = [...]`, with one inline table a line."""
    return "".join(["workloads = [\n", *(f"  {_inline(each)},\n" for each in workloads), "]\n"])


def with_workloads(text: str, changed: Mapping[int, Fields], added: Sequence[Fields]) -> str:
    """Some of the listed workloads are replaced, by index, and more follow them."""
    is_crlf = text.count("\r\n") == text.count("\n") > 0
    own = text.replace("\r\n", "\n") if is_crlf else text
    if "workloads" not in tomllib.loads(own):  # it would come under the next table's comment
        own = re.sub(r"(?m)^op *=.*\n", r"\g<0>workloads = []\n", own, count=1)
    document = tomlkit.parse(own)
    listed = document.get("workloads")
    if isinstance(listed, AoT):
        for number, table in enumerate([*listed]):
            ending = _without_ending(table)
            if number in changed:
                _update(table, changed[number])
            for fields in added if number == len(listed) - 1 else ():
                _update(table := tomlkit.table(), fields)
                listed.append(table)
            for item in ending:
                table.add(item)
    elif isinstance(listed, Array) and "\n" in listed.as_string():
        for number, fields in changed.items():
            listed[number] = tomlkit.value(_inline(fields))
        for fields in added:
            listed.append(tomlkit.value(_inline(fields)))
    else:
        old = listed.unwrap() if isinstance(listed, Array) else []
        every = [*(changed.get(number, fields) for number, fields in enumerate(old)), *added]
        document["workloads"] = tomlkit.value(workloads_toml(every).partition("= ")[2].rstrip())
    new = tomlkit.dumps(document)
    if _others(new) != _others(text):
        raise InputError("its workloads cannot be rewritten without changing other keys")
    return new.replace("\n", "\r\n") if is_crlf else new


def _others(text: str) -> dict[str, Any] | None:
    try:
        return {**tomllib.loads(text), "workloads": None}
    except tomllib.TOMLDecodeError:
        return None


def _without_ending(table: Table) -> list[Any]:
    """Take off its last comments and blank lines, which belong to what follows it."""
    body, ending = table.value.body, list[Any]()
    while body and body[-1][0] is None:
        ending.insert(0, body.pop()[1])
    return ending


def _update(table: Any, fields: Fields) -> None:
    old = table.unwrap()
    for key in old.keys() - fields.keys():
        del table[key]
    for key, value in fields.items():
        if old.get(key) != value:
            table[key] = tomlkit.value(_inline(value))


def _inline(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = [f"{tomlkit.key(key).as_string()} = {_inline(own)}" for key, own in value.items()]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    return str(tomlkit.item(value).as_string())
