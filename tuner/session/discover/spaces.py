"""The folder of spaces: name each operator's, write it, and keep what the user made of it."""

import logging
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from tuner.errors import InputError
from tuner.io import files, limits, textfile
from tuner.session.discover.space_file import merged
from tuner.space.load import read_space_file
from tuner.space.reading import Reading
from tuner.store import documents
from tuner.store.discoveries import Discovery, discovery_file, read_discoveries

_MAX_NAME = 72

_log = logging.getLogger(__name__)


class SpaceFolder:
    def __init__(self, path: Path, operators: Sequence[Path]) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: it is a file, and the spaces need a folder")
        self.path, self._records = path, read_discoveries(path)
        self._names = {self._op_of(record): name for name, record in self._records.items()}
        self._by_hand = self._written_by_hand()
        taken = {name.lower() for name in (*self._records, *(f.stem for f in self._files()))}
        # So that of two with one name, that in a folder such as experimental/ gets the longer.
        for op in sorted(operators, key=lambda op: (len(op.parts), op)):
            if op not in self._names:
                self._names[op] = self._by_hand.get(op) or _free_name(op, taken)
                taken.add(self._names[op].lower())

    def name_of(self, op: Path) -> str:
        return self._names[op]

    def file_of(self, name: str) -> Path:
        return self.path / f"{name}.toml"

    def owners(self) -> Mapping[str, Path]:
        """For each shared constant that a space tunes already, that space's operator."""
        return {key: self._op_of(each) for each in self._records.values() for key in each.shared}

    def put(self, new: Discovery) -> Discovery:
        """Write its space and its record, and return that."""
        file, old = self.file_of(new.name), self._records.get(new.name)
        if file.exists() and not (old and old.generated):
            reason = f"{file} was not written by discover, so it stays as it is"
            return replace(new, reason=reason)
        contents = {file: new.generated.encode()} if new.generated else {}
        if old and file.exists():
            new, contents = self._updated(file, old, new)
        record = discovery_file(self.path, new.name)
        documents.refuse_newer(record)
        # The record first: without it, the space would pass for a user's own.
        first = {} if file.exists() or new == old else {record: documents.encode(new)}
        files.replace(first | contents | ({record: documents.encode(new)} if new != old else {}))
        return new

    def forget_removed(self, paths: Collection[Path]) -> None:
        """Drop the operators that are gone from under these folders, but keep an edited space."""
        for name, record in self._records.items():
            op, file = self._op_of(record), self.file_of(name)
            if op.exists() or not any(map(op.is_relative_to, paths)):
                continue
            if file.exists() and _text_of(file) != record.generated:
                _log.warning("%s: its operator is gone; it has your edits, so it stays", file)
            else:
                files.discard([file, discovery_file(self.path, name)])

    def _updated(
        self, file: Path, old: Discovery, new: Discovery
    ) -> tuple[Discovery, dict[Path, bytes]]:
        if new.status == "failed":  # it may build again tomorrow
            return replace(new, generated=old.generated, code=old.code, shared=old.shared), {}
        if new.code == old.code and _covers(old.generated, new):
            return replace(new, generated=old.generated), {}
        edited = _text_of(file)
        try:
            read_space_file(file)
        except InputError as error:
            _log.warning("%s; the space is not updated", error)
            return replace(new, generated=old.generated, code=old.code), {}
        text = merged(old.generated, edited, new.generated)
        if text is None and edited == old.generated:
            files.discard([file])
        elif text is None:
            _log.warning("%s: none of its constants is found now; it has your edits", file)
        new = replace(new, generated=new.generated or (old.generated if file.exists() else ""))
        return new, {} if text in (None, edited) else {file: str(text).encode()}

    def _written_by_hand(self) -> dict[Path, str]:
        found = {}
        for file in (file for file in self._files() if file.stem not in self._records):
            with suppress(InputError):  # tuning it will say why
                if op := read_space_file(file)[1].op:
                    found[Reading(file).path(op).resolve()] = file.stem
        return found

    def _files(self) -> list[Path]:
        return sorted(self.path.glob("[!.]*.toml"))

    def _op_of(self, record: Discovery) -> Path:
        return (self.path / record.op).resolve()


def _free_name(op: Path, taken: Collection[str]) -> str:
    """Its folder's, with as many of those above as it takes."""
    parts = [re.sub(r"[^\w-]+", "_", part) for part in op.parts[1:]]
    names = ["-".join(parts[-n:])[-_MAX_NAME:].lstrip("-") for n in range(1, len(parts) + 1)]
    numbered = (f"{names[0]}-{number}" for number in count(2))
    free = (name for each in (names, numbered) for name in each if name.lower() not in taken)
    return next(name for name in free if name != "nightly")  # a folder of the results


def _covers(text: str, new: Discovery) -> bool:
    """Whether each current value is among those of the space, as after its own patch."""
    tables = tomllib.loads(text).get("constants", {})
    return all(now in tables.get(key, {}).get("values", ()) for key, now in new.current.items())


def _text_of(file: Path) -> str:
    with textfile.naming(file):
        return textfile.text_of(textfile.read(file, limits.TOML_BYTES)).replace("\r\n", "\n")
