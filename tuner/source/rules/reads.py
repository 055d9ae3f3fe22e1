"""Every read of a constant, in whichever file, and why it cannot take a rule."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tuner.errors import InputError
from tuner.records import Site
from tuner.source import languages, lookup
from tuner.source.literals import Definition
from tuner.source.rules import cpp_forms, cpp_reads, cpp_sizes, python_places, python_reads
from tuner.source.rules.files import Files, from_here, trees_of
from tuner.source.rules.parts import Read
from tuner.source.rules.written import Written, check_uses, rule_of

_WRAPPED = re.compile(r"(?:static_cast<[\w:]+>|\([\w:]+\))?\((.*)\)")


class Reads:
    """Of one site, among some files."""

    def __init__(self, site: Site, files: Files) -> None:
        self.site, self.files, self.data = site, files, files.read(site.file)
        self.definition: Definition = lookup.literal(site, self.data)
        self.rule: Written | None = rule_of(site.file, self.data, self.definition)
        self.is_python = languages.is_python(site.file)

    @property
    def constant(self) -> cpp_reads.Constant:
        return cpp_reads.constant_at(self.site.file, self.data, self.definition)

    def others(self, more: Collection[str] = ()) -> dict[Path, str | None]:
        """The other files that may read it, its rule or `more` names, each with any doubt."""
        home = self.site.file
        names = {self.site.name, *more, *(self.rule.names.functions if self.rule else ())}
        if not self.is_python:
            return dict(cpp_reads.readers(self.constant, self.files, names))
        found = self.files.naming(names, home) if self.definition.outermost else ()
        return dict.fromkeys(f for f in found if python_reads.may_import(f, home, self.files))

    def all(self) -> list[Read]:
        own = {self.site.file: None} | self.others()
        return [read for file, doubt in own.items() for read in self.in_file(file, doubt)]

    def in_file(self, file: Path, doubt: str | None = None) -> Iterator[Read]:
        site, data, rule = self.site, self.files.read(file), self.rule
        uses = rule.uses(file, data) if rule else []
        if self.is_python:
            line = self.definition.line
            found = python_reads.reads(
                file, data, site.file, site.name, line, site.expression, uses
            )
        else:
            found = cpp_reads.reads(self.constant, file, self.files, site.expression, uses, doubt)
        own = [span for span, _ in rule.removals] if rule and file == site.file else []
        return (read for read in found if not any(s.start <= read.start < s.end for s in own))

    def check_rule(self, file: Path, doubt: str | None = None) -> None:
        """Refuse a read that goes past the rule which the source holds."""
        if rule := self.rule:
            data = self.files.read(file)
            check_uses(rule, file, data, file == self.site.file)
            through = {use.start for use in rule.uses(file, data)}
            for read in (r for r in self.in_file(file, doubt) if r.start not in through):
                raise InputError(
                    f"{file}:{read.line}: this reads {self.site.name} itself, and so gets only "
                    "the last value of its rule; read it through the rule, as elsewhere"
                )

    def check_others(self) -> None:
        for file, doubt in self.others().items() if self.rule else ():
            self.check_rule(file, doubt)

    def sizes(self) -> list[str]:
        """How each use of the rule that the source holds spells the size."""
        rule, own = self.rule, (self.site.file, *self.others())
        uses = (
            (use for file in own for use in rule.uses(file, self.files.read(file))) if rule else ()
        )
        return [use.size.strip() for use in uses if use.size is not None]

    def other_size(self) -> str | None:
        """Say so if that rule does not go by the site's expression."""
        site = self.site
        for size in self.sizes():
            if site.expression and not is_same_size(size, site.expression):
                return (
                    f"{site.file}:{self.definition.line}: the rule of {site.name} goes by "
                    f"`{size}`, not `{site.expression}`; set one value to take it out"
                )
        return None

    def refusal(self, pieces: int, tuned: Collection[str], may_be_unread: bool) -> str | None:
        site, expression = self.site, self.site.expression
        where = f"{site.file}:{self.definition.line}: {site.name} can have no rule"
        if site.at:
            return f"{where}: it has no name in the source; give it one there"
        if self.is_python:
            cause = python_reads.unfit(self.data, site.name, self.definition.line)
        else:
            cause = cpp_reads.unfit(self.constant)
        language = python_places if self.is_python else cpp_sizes
        names = language.size_names(expression) if expression is not None else []
        if names is None:
            cause = cause or f"`{expression}` is not one expression"
        elif own := next((name for name in names if name in (site.name, *tuned)), None):
            cause = cause or f"its size, `{expression}`, reads {own}, which may have a rule itself"
        if cause:
            return f"{where}: {cause}"
        found = self.all()
        for read in (read for read in found if read.obstacle):
            return f"{read.file}:{read.line}: {site.name} can have no rule: {read.obstacle}"
        is_local = (
            not self.definition.outermost if self.is_python else self.constant.scope.function
        )
        if not found and (is_local or not may_be_unread):
            return f"{where}: nothing reads it"
        if expression and not self.is_python:
            try:
                cpp_forms.forms(self.constant, self.files, found, expression, max(pieces - 1, 1))
            except InputError as error:
                return str(error)
        return None


def is_same_size(written: str, expression: str) -> bool:
    """But for layout, and for the brackets and the cast that a rule adds."""
    own, theirs = (re.sub(r"\s", "", text).replace("'", '"') for text in (written, expression))
    return own == theirs or any(_unwrapped(a) == b for a, b in ((own, theirs), (theirs, own)))


def _unwrapped(size: str) -> str:
    return found[1] if (found := _WRAPPED.fullmatch(size)) else size


def reads_of(site: Site, files: Files | None = None) -> list[Read]:
    """Each has its obstacle, if any, under the site's expression."""
    return _on_disk(site, files).all()


def held_expression(site: Site, files: Files | None = None) -> str | None:
    """The size that the source's rule goes by, if it holds one that something reads."""
    sizes = _on_disk(site, files).sizes()
    return " ".join(min(sizes, key=len).split()) if sizes else None


def refusal(
    site: Site,
    pieces: int = 3,
    tuned: Collection[str] = (),
    is_twin: bool = False,
    files: Files | None = None,
) -> str | None:
    """Why a constant cannot take a rule, with the file and the line.

    `tuned` are the names of the others that may get one. A twin may be unread. With no
    expression, only what holds for any is tested. Pass `files` to walk a tree once for many sites.
    """
    try:
        own = _on_disk(site, files)
        own.check_others()
        cause = own.refusal(pieces, tuned, is_twin) or own.other_size()
    except InputError as error:
        cause = str(error)
    return cause and (cause if site.file.is_absolute() else from_here(cause))


def bypassed(site: Site) -> str | None:
    """The read in another file, if any, that goes past the rule which the source holds."""
    try:
        _on_disk(site, None).check_others()
    except InputError as error:
        return from_here(str(error))
    return None


def _on_disk(site: Site, files: Files | None) -> Reads:
    return Reads(site._replace(file=site.file.resolve()), files or Files({}, trees_of(site)))
