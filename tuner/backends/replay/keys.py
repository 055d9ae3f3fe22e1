"""Which columns of a table are keys, and the key of a candidate on a workload."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from math import isclose
from typing import Any

from tuner.backends.replay.recording import canonical, field_of
from tuner.errors import InputError
from tuner.io.tables import Table
from tuner.records import Candidate, Fields, Workload
from tuner.space.space import Constant, Space
from tuner.values import Value, is_number, values_text

Key = tuple[Hashable, ...]
"""The constants that have a column, then such workload fields, then such plan fields."""

_FLOAT32_ERROR = 1e-7


class Keys:
    """It keeps no cell of the table, so it is small to send to a worker."""

    def __init__(self, space: Space, table: Table) -> None:
        self._space = space
        inputs = [self._inputs(workload) for workload in space.workloads]
        plans = [tiling.fields for _, tiling in space.current_tilings()] if space.op else []
        fields, planned = _names(inputs), _names(plans)
        self.plan_fields = planned  # with a column or without
        # A constant's name in its file gives way to every other name, and must be its alone.
        taken = [*space.keys, *fields, *planned]
        spelt = [constant.name for constant in space.constants]
        aliases = {c.key: c.name for c in space.constants if [*taken, *spelt].count(c.name) == 1}
        found = table.find([*taken, *aliases.values()])
        for key, alias in aliases.items():
            if alias in found and found.setdefault(key, found[alias]) != found[alias]:
                raise InputError(f"{table.file}: the columns {key} and {alias} are one constant")

        self.constants = [n for n, key in enumerate(space.keys) if key in found]
        self.fields = [name for name in fields if name in found and name not in space.keys]
        self.planned = [n for n in planned if n in found and n not in (*space.keys, *fields)]
        if not (self.constants or self.planned):
            raise InputError(
                f"{table.file}: no column names a constant ({', '.join(space.keys)}) or a plan "
                f"field of {space.file}; its columns: {', '.join(table.names) or 'only samples'}"
            )
        self._names = [*(space.keys[n] for n in self.constants), *self.fields, *self.planned]
        self.columns = [found[name] for name in self._names]
        self._listed = {
            name
            for names, records in ((self.fields, inputs), (self.planned, plans))
            for name in names
            if any(isinstance(record.get(name), list | tuple | dict) for record in records)
        }

    def of_rows(self, table: Table) -> Iterator[Key]:
        constants = {constant.key: constant for constant in self._space.constants}
        columns = (
            _values_of(constants[name], table, column)
            if name in constants
            else table.parsed(column, partial(self._field, table, name))
            for name, column in zip(self._names, self.columns, strict=True)
        )
        return zip(*columns, strict=True)

    def of_workload(self, workload: Workload) -> Key:
        inputs = self._inputs(workload)
        return tuple(self._value(name, inputs.get(name)) for name in self.fields)

    def workload_in(self, key: Key) -> Key:
        return key[len(self.constants) : len(self.constants) + len(self.fields)]

    def of(self, candidate: Candidate, workload: Key, plan: Fields) -> Key:
        planned = (self._value(name, plan.get(name)) for name in self.planned)
        return (*(candidate[n] for n in self.constants), *workload, *planned)

    def describe(self, key: Key) -> str:
        return values_text(dict(zip(self._names, key, strict=True)))

    def _inputs(self, workload: Workload) -> Fields:
        soc = {"soc": workload.soc} if workload.soc else {}
        return {**soc, **self._space.defaults, **workload.fields}

    def _value(self, name: str, value: Any) -> Hashable:
        form = canonical(value)
        return (form,) if name in self._listed and not isinstance(form, tuple) else form

    def _field(self, table: Table, name: str, cell: str) -> Hashable:
        if not cell:
            return self._value(name, self._space.defaults.get(name))
        return field_of(cell, table, name in self._listed)


def _values_of(constant: Constant, table: Table, column: int) -> Sequence[Value]:
    """A column's values, each as the space has it where it is only spelt another way."""
    domain, found = constant.domain, table.values(column, constant.domain.kind)
    distinct, own = set(found), dict[Value, Value]()
    if domain.kind == "float":  # 0.1 + 0.2 is recorded for 0.3
        for value in filter(is_number, distinct - {*constant.current_values}):
            for near in filter(is_number, (*constant.current_values, domain.nearest(value))):
                if isclose(value, near, rel_tol=_FLOAT32_ERROR):
                    own[value] = near
    elif domain.kind == "choice":  # and `True` for `true`, or `1.0` for `1`
        choices = dict.fromkeys([*domain.values, *constant.current_values])
        absent = {canonical(choice): choice for choice in choices if choice not in distinct}
        own = {cell: absent.get(canonical(cell), cell) for cell in distinct - choices.keys()}
    return [own.get(value, value) for value in found] if own else found


def _names(records: Iterable[Fields]) -> Sequence[str]:
    return list(dict.fromkeys(name for record in records for name in record))
