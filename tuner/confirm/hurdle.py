"""A series of gains, and a value that their centre has to be shown to exceed."""

from dataclasses import dataclass
from math import exp, inf, sqrt

from tuner.confirm import betting
from tuner.confirm.betting import Bet
from tuner.records import Interval


@dataclass(frozen=True)
class Hurdle:
    bets: list[Bet]
    value: float
    odds: float
    centre: float  # the estimate
    noise: float  # of one gain
    tick: float  # the timer's, as a share of the time

    @property
    def margin(self) -> float:
        return self.centre - self.value

    @property
    def error(self) -> float:
        """The estimate's standard error. It steers what is measured, and proves nothing."""
        return self.noise / sqrt(len(self.bets)) if self.bets else inf

    @property
    def cleared(self) -> bool:
        return self.margin >= self.tick and betting.exceeds(self.bets, self.value, self.odds)

    @property
    def missed(self) -> bool:
        against = betting.reversed_bets(self.bets)
        return self.margin < -self.tick and betting.exceeds(against, -self.value, self.odds)

    def bets_needed(self, slack: float = 0) -> float:
        """To clear it or miss it, if the margin is `slack` wider than it seems."""
        width = abs(self.margin) + slack
        return betting.bets_needed(width, self.noise, self.odds) if width >= self.tick else inf

    def bets_to_go(self) -> float:
        """A margin within its own error is taken to be that error, as it is seldom truly nil."""
        slack = max(self.error - abs(self.margin), 0) if self.bets else 0
        return max(self.bets_needed(slack) - len(self.bets), 1)

    def interval(self) -> Interval:
        """Of the speedup. No bound is nearer to the estimate than a tick."""
        low = min(betting.lower_bound(self.bets, self.odds), self.centre - self.tick)
        against = betting.reversed_bets(self.bets)
        high = max(-betting.lower_bound(against, self.odds), self.centre + self.tick)
        return (exp(low) if low > -inf else None, exp(high) if high < inf else None)
