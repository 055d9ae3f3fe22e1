"""Find a rule's `expression`: how the source spells the size, wherever it reads a constant."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tuner.plan.planner import Planner
from tuner.records import Site, Workload
from tuner.source import languages
from tuner.source.knobs import words_of
from tuner.source.rules.files import Files, from_here, trees_of
from tuner.source.rules.parts import Variable
from tuner.source.rules.reads import held_expression, is_same_size, reads_of, refusal
from tuner.space.expressions import names_in, tree_of
from tuner.space.rule import BY_NAME, RuleOptions

_MAX_TRIED = 6
_SIZE_WORDS = frozenset("n size count len length total numel elements elems".split())  # noqa: SIM905
_NO_INTEGER = re.compile(r"[*<\[]|\b(?:float|double|bool|char|str|string|list|bytes)\b")


class Spelt(NamedTuple):
    """One of the first two is set, unless nothing reads the constant."""

    expression: str | None = None
    refusal: str | None = None
    is_guess: bool = False


class Speller:
    """`tuned` has the names of the constants that may get a rule."""

    def __init__(
        self,
        op: Planner | None,
        rule: RuleOptions,
        workloads: Sequence[Workload],
        tuned: Collection[str],
    ) -> None:
        self._op, self._rule, self._workloads, self._tuned = op, rule, workloads, tuned
        self._files: dict[frozenset[Path], Files] = {}

    def refusal(self, site: Site, is_twin: bool = False) -> str | None:
        others = {*self._tuned} - {site.name}
        return refusal(site, self._rule.pieces, others, is_twin, self._files_of(site))

    def found(
        self, sites: Mapping[Site, bool], may_guess: bool = False, doubts_held: bool = False
    ) -> dict[Site, Spelt]:
        """Each comes with whether it is a twin. An operator's all share one experiment.

        A rule that the source holds keeps its expression, which is proved if it `doubts_held`.
        """
        settled = {site: self._settled(site, is_twin) for site, is_twin in sites.items()}
        found = {site: known for site, known in settled.items() if known}
        doubted = {s: own.expression for s, own in found.items() if doubts_held and own.expression}
        built = [s for s in sites if self._is_built(s) and (s not in found or s in doubted)]
        for site, own in self._proved(built).items() if built else ():
            if isinstance(own, str):
                found[site] = Spelt(None, from_here(own))
            elif site not in doubted:
                found[site] = self._first(site, own)
            elif not any(is_same_size(doubted[site], each) for each in own):
                found[site] = Spelt(None, f"the rule of {site.name} goes by another size")
        for site in (site for site in sites if site not in found):
            # A twin in another tree is often a copy of the operator's file.
            alike = [found[s].expression for s in built if s.name == site.name]
            found[site] = self._by_text(site, [*filter(None, alike)], may_guess)
        return found

    def _settled(self, site: Site, is_twin: bool) -> Spelt | None:
        """Where the source leaves nothing to find."""
        if cause := self.refusal(site, is_twin):
            return Spelt(None, cause)
        if held := held_expression(site, files := self._files_of(site)):
            return self._first(site, [held])
        return None if reads_of(site, files) else Spelt()

    def _is_built(self, site: Site) -> bool:
        return bool(self._op and self._op.is_compiled and self._op.own(site))

    def _proved(self, sites: Sequence[Site]) -> Mapping[Site, Sequence[str] | str]:
        from tuner.space.proved_sizes import proved  # only an operator needs all that it imports

        assert self._op is not None
        return proved(self._op, sites, self._rule, self._workloads, self._files_of(sites[0]))

    def _by_text(self, site: Site, known: Sequence[str], may_guess: bool) -> Spelt:
        is_ports = self._op and self._op.own(site) and languages.is_python(site.file)
        by = self._rule.by
        plain = "size" if by == BY_NAME else by  # a variable `name` holds no number
        found = self._first(site, [*known, *(self._in_a_port(site) if is_ports else ()), plain])
        if not found.refusal:
            return found._replace(is_guess=found.expression == plain != by)
        guesses = [*self._guesses(site)] if may_guess else []
        if guesses and not (guess := self._first(site, guesses)).refusal:
            return guess._replace(is_guess=True)
        return Spelt(None, f"{found.refusal}; no expression for `{by}` was found, so give one")

    def _first(self, site: Site, expressions: Iterable[str]) -> Spelt:
        """That the source can take. Or else why it cannot take the first."""
        causes = []
        for expression in [*expressions][:_MAX_TRIED]:
            if not (cause := self.refusal(site._replace(expression=expression), is_twin=True)):
                return Spelt(expression)
            causes.append(cause)
        return Spelt(None, causes[0])

    def _in_a_port(self, site: Site) -> Iterator[str]:
        """A port's `plan` has the fields in `workload`."""
        by, source = self._rule.by, self._files_of(site).read(site.file.resolve())
        text = re.sub(rf"\b(?:{'|'.join(self._rule.names)})\b", r"workload.\g<0>", by)
        if "prod(" not in by or re.search(rb"(?m)^from math import .*\bprod\b", source):
            yield text
        elif re.search(rb"(?m)^import math\s", source):
            yield text.replace("prod(", "math.prod(")
        elif product := re.fullmatch(r"prod\((\w+)\)", by):
            scopes = ({**self._rule.defaults, **each.fields} for each in self._workloads)
            if len(ranks := {len(scope[product[1]]) for scope in scopes}) == 1:
                yield " * ".join(f"workload.{product[1]}[{n}]" for n in range(ranks.pop()))

    def _guesses(self, site: Site) -> Iterator[str]:
        """Variables that are named like the fields. Or else the only one that is plausible."""
        first, *others = (read.variables() for read in reads_of(site, self._files_of(site)))
        shared = {v.name for v in first}.intersection(*({v.name for v in o} for o in others))
        own = [v for v in first if v.name in shared and v.name not in self._tuned]
        numbers = [v for v in own if not _NO_INTEGER.search(v.type)]
        by, fields = self._rule.by, self._rule.names
        alike = {field: _named_like(field, numbers) for field in fields}
        if (
            by != BY_NAME
            and all(alike.values())
            and re.fullmatch(r"[\w\s*+()-]+", by)
            and "prod" not in by
        ):
            yield re.sub(r"\w+", lambda word: alike.get(word[0]) or word[0], by)
        near = [v for v in numbers if v.kind != "global" and v.name not in ("self", "cls", "argc")]
        sizes = [v.name for v in near if words_of(v.name) & _SIZE_WORDS]
        parameters = [v.name for v in near if v.kind == "parameter" and v.type]
        if len(only := sizes or parameters) == 1 and len(names_in(tree_of(by))) == 1:
            yield only[0]

    def _files_of(self, site: Site) -> Files:
        """An op's are as they were when it was loaded."""
        if (trees := frozenset(trees_of(site))) not in self._files:
            loaded = self._op.sources if self._op and self._op.is_compiled else {}
            self._files[trees] = Files(dict(loaded), sorted(trees))
        return self._files[trees]


def _named_like(field: str, variables: Sequence[Variable]) -> str | None:
    """`rows` is like `rows_`, and else like `numRows` if nothing else is."""
    words = words_of(field)
    same = [v.name for v in variables if words_of(v.name) == words]
    wider = [v.name for v in variables if words < words_of(v.name) and v.kind != "global"]
    return same[0] if same else wider[0] if len(wider) == 1 else None
