"""The two fits: the terms that kernels share, and then one kernel's own."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from math import hypot, prod
from typing import NamedTuple

from tuner.cost.solve import Level, solve
from tuner.cost.terms import Prior, Values, priors_of
from tuner.cost.timed import Timed

# The log errors that count as usual: over many kernels, and along one kernel's own curve.
_MISFIT, _OWN_MISFIT = 0.15, 0.05
_BINARY_SHARE = 0.5  # of a kernel's spread, what its builds differ by


class General(NamedTuple):
    terms: Mapping[str, Values]  # by family
    projects: Mapping[Hashable, Values]  # the factors of each one's machine and method
    left: Values  # the share of each term's spread that the timings leave


def fit_general(timings: Sequence[Timed], starts: Mapping[str, Values]) -> General:
    """Fit the terms that kernels share, from `starts`, which are by family."""
    timings = [timed for timed in timings if timed.alone]
    priors = priors_of(next(iter(starts)))
    if not timings:
        return General(starts, {}, dict.fromkeys(priors, 1))

    def level(group: Callable[[Timed], Hashable], spread: Callable[[Prior], float]) -> Level:
        return Level([*map(group, timings)], {name: spread(priors[name]) for name in priors})

    levels = [
        level(lambda _: None, lambda prior: prior.spread),
        level(lambda timed: timed.family, lambda prior: prior.family),
        level(lambda timed: timed.project, lambda prior: prior.project),
        level(lambda timed: timed.kernel, lambda prior: prior.kernel),
        level(
            lambda timed: (timed.kernel, timed.binary), lambda prior: _BINARY_SHARE * prior.kernel
        ),
    ]
    solution = solve(timings, [starts[timed.family] for timed in timings], levels, _MISFIT)
    shared, families, projects, *_ = solution.factors
    terms = {
        family: scaled(start, shared[None], families.get(family, {}))
        for family, start in starts.items()
    }
    return General(terms, projects, solution.left)


def fit_own(timings: Sequence[Timed], general: Values) -> Values:
    """Fit one kernel's terms to its timings on one family of chips."""
    priors = priors_of(timings[0].family)
    spreads = {name: hypot(prior.project, prior.kernel) for name, prior in priors.items()}
    level = Level([None] * len(timings), spreads)
    [factors] = solve(timings, [general] * len(timings), [level], _OWN_MISFIT).factors
    return scaled(general, factors[None])


def scaled(terms: Values, *factors: Values) -> Values:
    return {
        name: value * prod(factor.get(name, 1) for factor in factors)
        for name, value in terms.items()
    }
