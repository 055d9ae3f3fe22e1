"""Write values into files through a space, as `apply` does."""

from pathlib import Path

import tomlkit

from tuner.source import edit
from tuner.space.load import load_space


def space_of(constants, name="space"):
    file = Path(f"{name}.toml")
    file.write_text(tomlkit.dumps({"constants": constants, "command": {"run": "true"}}))
    return load_space(file)


def write(space, **values):
    """Return the space as it loads afterwards, which must be with those values."""
    pairs = [
        (site, values.get(constant.key, constant.current))
        for constant in space.constants
        for site in constant.writable_sites
    ]
    for file, data in edit.contents(edit.prepare(pairs)).items():
        file.write_bytes(data)
    again = load_space(space.file)
    assert repr(again.named(again.current)) == repr(space.named(space.current) | values)
    assert again.sites == space.sites
    return again


def rewritten(name, source, new, values=(), **keys):
    """The file's text once its constant `A` is `new`."""
    Path(name).write_bytes(source.encode())
    space = space_of({"A": {"file": name, "values": [*values, new], **keys}})
    write(space, A=space.constants[0].domain.converted(new))
    return Path(name).read_bytes().decode()
