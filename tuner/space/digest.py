"""A digest of all that decides a space's plans, but for the values of its constants."""

import hashlib
import json

from tuner.source import edit
from tuner.space.space import Space


def plan_digest(space: Space) -> str | None:
    """It outlasts a write-back. None where candidates share no measurement."""
    if space.op is None or not space.memo:
        return None
    inputs = [[each.fields, each.platform] for each in space.workloads]
    digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode())
    for file, data in space.op.sources.items():
        sites = (site for site in space.op_sites if site.file == file)
        literals = [(edit.locate(site, data)[1], space.op_sites[site]) for site in sites]
        for literal, key in sorted(literals, reverse=True):
            data = data[: literal.start] + f"<{key}>".encode() + data[literal.end :]
        digest.update(data)
    return digest.hexdigest()
