"""Load a space. Any problem is reported with the file, the key and the cause."""

import logging
import re
from collections.abc import Callable, Sequence
from math import inf
from pathlib import Path

from tuner.errors import InputError, NoCompiler, unknown
from tuner.io import limits, textfile
from tuner.piecewise import thresholds, value_at
from tuner.plan.cpp.compiler import compiler
from tuner.plan.load import is_compiled
from tuner.plan.planner import LOAD_SECONDS
from tuner.records import Fields, Metric, Workload
from tuner.space import constraints
from tuner.space.constants import read_constants
from tuner.space.constraints import Constraint
from tuner.space.dictionary import SpaceSource, SpaceText, file_of
from tuner.space.kit import with_launcher
from tuner.space.ops import read_ops
from tuner.space.reading import Reading
from tuner.space.rule_table import read_rule
from tuner.space.schema import FORMAT, SpaceFile
from tuner.space.space import Constant, Space
from tuner.space.workloads import read_workloads
from tuner.space.workspace import space_files

_log = logging.getLogger(__name__)
_MAX_COUNTS = {"workloads": limits.WORKLOADS, "constants": limits.CONSTANTS}


def load_space(
    source: SpaceSource, socs: Sequence[str] = (), op_seconds: float = LOAD_SECONDS
) -> Space:
    """`socs`, if any, take the place of the file's own. They need not be in the table of SoCs."""
    reading = Reading(file := file_of(source))
    text, table = read_space_file(source)
    name = name_of(reading, table)
    op, other_ops = read_ops(reading, table, op_seconds)
    npu = with_launcher(reading, table, bool(op and op.is_compiled))
    workloads = read_workloads(reading, table, socs, op, other_ops)
    with reading.at("op"):
        if op:
            op.tiling_files(workloads)  # an operator is compiled here, for their chips
    constants = read_constants(reading, table.constants, op, workloads)

    defaults = {**op.platform.defaults, **op.workload.defaults} if op else {}
    rule, constants, workloads = read_rule(reading, table, op, constants, workloads, defaults)

    sizes = (*thresholds([constant.current for constant in constants]), inf)
    current = [{c.key: value_at(c.current, size) for c in constants} for size in sizes]
    scopes = [{**defaults, **workload.platform, **workload.fields} for workload in workloads]
    checked = []
    for number, constraint_text in enumerate(table.constraints, start=1):
        key = f"constraints[#{number}]"
        with reading.at(key):
            constraint = _constraint(
                constraint_text, reading.where(key), constants, workloads, scopes
            )
        checked.append(constraint)
        for cause in constraint.mistakes({c.key: c.domain for c in constants}):
            reading.warn(key, cause)
        constraints.refuse_too_many(checked)  # before the rest are parsed
        if all(c.current_given for c in constants) and not all(map(constraint.holds, current)):
            reading.warn(key, f"the current constants break {constraint_text!r}")

    shares = {f"verdict.{key}": limit for key, limit in table.verdict}
    shares |= {f"metrics.{key}.max_loss": metric.max_loss for key, metric in table.metrics.items()}
    for key, limit in shares.items():
        if limit >= 1:
            reading.warn(key, f"{limit:g} means {limit:.0%}; for 3%, write 0.03")

    return Space(
        name=name,
        file=file,
        text=text,
        op=op,
        backend=backend_of(table),
        replay=table.replay,
        # An op's plans know nothing of a constant that only a command takes.
        use_cache=table.memo and not (op and any(c.site is None for c in constants)),
        constants=constants,
        constraints=tuple(checked),
        workloads=workloads,
        defaults=op.workload.defaults if op else {},
        min_gain=table.verdict.min_gain,
        max_slowdown=table.verdict.max_slowdown,
        warnings=tuple(reading.warnings),
        command=table.command,
        npu=npu,
        spellings=reading.spellings,
        lists_socs=bool(table.soc),
        metrics=tuple(Metric(k, m.better, m.max_loss) for k, m in table.metrics.items()),
        rule=rule,
        generates_workloads=bool(op and op.is_compiled and not table.workloads),
    )


def loadable_files(is_required: Callable[[str], bool] = lambda name: False) -> list[Path]:
    """The workspace's spaces, less any that lacks a compiler, as the others need none."""
    files = []
    for file in space_files():
        try:
            table = read_space_file(file)[1]
            is_operator = table.op and is_compiled(Reading(file).path(table.op))
            if is_operator and not is_required(table.name or file.stem):
                compiler()
        except NoCompiler as error:
            _log.warning("%s is skipped, as %s", file.stem, error)
            continue
        except InputError:
            pass  # loading it will say so
        files.append(file)
    return files


def name_of(reading: Reading, table: SpaceFile) -> str:
    name = table.name or reading.file.stem
    if not re.fullmatch(r"[^./\\][^/\\]{0,79}", name):
        raise InputError(f"{reading.where('name')}: {name!r} cannot be the name of a folder")
    return name


def backend_of(table: SpaceFile) -> str:
    if table.backend:
        return table.backend
    if table.npu and table.npu.launcher:
        return "npu"
    if table.command and table.command.run:
        return "command"
    return "replay" if table.replay else "model"


def read_space_file(source: SpaceSource) -> tuple[str, SpaceFile]:
    with textfile.naming(file_of(source)):
        if isinstance(source, SpaceText):
            text = source.text
        else:
            text = textfile.text_of(textfile.read(source, limits.TOML_BYTES))
        document = textfile.toml_of(text)
        textfile.check_format(document.get("format", FORMAT), FORMAT)
        for key, most in _MAX_COUNTS.items():  # checking each of a million would take long
            if isinstance(found := document.get(key), list | dict):
                textfile.check_count(len(found), most, key)
        return text, SpaceFile.model_validate(document)


def _constraint(
    text: str,
    where: str,
    constants: Sequence[Constant],
    workloads: Sequence[Workload],
    scopes: Sequence[Fields],
) -> Constraint:
    evaluate, names = constraints.parse(text)
    keys = [constant.key for constant in constants]
    fields = [name for name in names if name not in keys]
    for name in fields:
        lacking = [
            w.label for w, scope in zip(workloads, scopes, strict=True) if name not in scope
        ]
        if len(lacking) == len(workloads):
            raise InputError(unknown("name", name, [*keys, *scopes[0]]))
        if lacking:
            raise InputError(f"it reads {name}, which the workload {lacking[0]} does not have")
    # Workloads that agree on the fields read need one check between them.
    contexts = ({name: scope[name] for name in fields} for scope in scopes)
    return Constraint(text, where, evaluate, tuple({repr(c): c for c in contexts}.values()))
