"""The folder of spaces: name each operator's, write it, and keep what the user made of it."""

import logging
import re
import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence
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
_WEIGHT = ", weight = "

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

    def has_users_rule(self, op: Path) -> bool:
        """Whether its space has a `[rule]` that is not as it was written."""
        record, file = self._records.get(name := self.name_of(op)), self.file_of(name)
        with suppress(InputError, tomllib.TOMLDecodeError):
            written = tomllib.loads(record.generated if record else "").get("rule")
            return tomllib.loads(_text_of(file)).get("rule") not in (None, written)
        return False

    def put(self, new: Discovery, code_of: Callable[[str], str]) -> Discovery:
        """Write its space and its record, and return that.

        `code_of` digests what a space's text was made from, as that is now.
        """
        file, old = self.file_of(new.name), self._records.get(new.name)
        if file.exists() and not (old and old.generated):
            return replace(new, reason=f"{file} was not written by discover, so it stays as it is")
        record = discovery_file(self.path, new.name)
        documents.refuse_newer(record)
        existing = next(filter(Path.exists, (file, record.with_suffix(".toml"))), None)
        if not (old and existing):
            new = replace(new, code=code_of(new.generated))
            # The record first: without it, the space would pass for a user's own.
            contents = {record: documents.encode(new)} if new != old else {}
            files.replace(contents | ({file: new.generated.encode()} if new.generated else {}))
            return new

        as_before = replace(new, generated=old.generated, code=old.code, shared=old.shared)
        try:
            listed = tuple(read_space_file(existing)[1].constants)
        except InputError as error:
            _log.warning("%s; the space is not updated", error)
            return as_before
        all_allowed = new.left_alone.keys().isdisjoint(listed)
        if new.status == "failed":  # it may build again tomorrow
            new = as_before
        elif existing == file and all_allowed and code_of(old.generated) == old.code:
            # Other ranges would outdate the record of a merged patch.
            new = replace(as_before if new.constants else old, constants=listed)
        else:
            new = self._updated(existing, old, replace(new, code=code_of(new.generated)))
        if new != old:
            files.replace({record: documents.encode(new)})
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

    def _updated(self, existing: Path, old: Discovery, new: Discovery) -> Discovery:
        """An edited space with no constants waits beside its record, where no night tunes it."""
        file, edited = self.file_of(new.name), _text_of(existing)
        aside = discovery_file(self.path, new.name).with_suffix(".toml")
        if (text := merged(old.generated, edited, new.generated)) is None:
            if edited == old.generated:
                files.discard([existing])
                return new
            if existing == file:
                _log.warning("%s: it has no constants now; your edits are kept in %s", file, aside)
                file.replace(aside)
            return replace(new, generated=old.generated, code="")
        if text.count(_WEIGHT) == 0 < edited.count(_WEIGHT):
            _log.warning("%s: its weights are gone, as no --profile has the operator now", file)
        if text != edited or existing == aside:
            files.replace({file: text.encode()})
            files.discard([aside])
        listed = tuple(tomllib.loads(text)["constants"])
        for key in (key for key in listed if key in new.left_alone):
            _log.warning("%s: %s stays, as you edited it, but %s", file, key, new.left_alone[key])
        return replace(new, constants=listed)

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


def _text_of(file: Path) -> str:
    with textfile.naming(file):
        return textfile.text_of(textfile.read(file, limits.TOML_BYTES)).replace("\r\n", "\n")
