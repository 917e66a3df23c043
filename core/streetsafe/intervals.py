"""A point estimate with a confidence interval."""

from dataclasses import dataclass


@dataclass(frozen=True)
class IntervalEstimate:
    """A point estimate with its 95% interval."""

    value: float
    low: float
    high: float

    def __format__(self, format_spec: str) -> str:
        return f"{self.value:{format_spec}} [{self.low:{format_spec}}, {self.high:{format_spec}}]"
