"""Figures and names as people read them, the same in every output."""

from __future__ import annotations

import json
import re
from decimal import MAX_PREC, ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal
from math import inf
from typing import TYPE_CHECKING

# An error message needs this module, and must not wait for SciPy.
if TYPE_CHECKING:
    from auditkit.metrics.intervals import Estimate

ABSENT = "–"
# The outcomes of a comparison, and the statuses of a recommendation's entrants.
CHANGES = {"pass": "Held", "fail": "Regressed", "inconclusive": "Undecided"}
STANDINGS = {
    "recommended": "Recommended",
    "failed": "Failed",
    "unconfirmed": "Undecided",
    "broken": "Did not work",
    "beaten": "Not needed",
    "open": "Unfinished",
}
_MOST_DIGITS = 6
# Control characters drive terminals, and the direction overrides reorder whatever is printed after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """One line that a terminal or a spreadsheet only displays."""
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else ascii(match[0])[1:-1], text)


def number(value: float | None, digits: int = 2) -> str:
    return ABSENT if value is None else _written(_rounded(value, digits))


def percent(value: float | None) -> str:
    """To four digits at most, so that a confidence of 0.996 does not read as certainty."""
    return ABSENT if value is None else f"{100 * value:.4g}%"


def score(value: float | None, bar: float | None = None) -> str:
    """`bar` is the threshold that the figure is judged against, here and below."""
    return ABSENT if value is None else _written(_beside([value], bar)[0])


def threshold(value: float) -> str:
    """In full: a declared threshold is never rounded."""
    return max(f"{value:.2f}", f"{value:g}", key=len)


def mean_and_interval(estimate: Estimate | None, bar: float | None = None, sign: str = "") -> tuple[str, str]:
    """Such as "0.55" and "0.50 to 0.60". With the `sign` "+", a figure that is not negative has one too."""
    if estimate is None:
        return ABSENT, ""
    values = [value for value in (estimate.mean, estimate.low, estimate.high) if value is not None]
    mean, *ends = (_written(each, sign) for each in _beside(values, bar))
    return mean, " to ".join(ends)


def with_interval(estimate: Estimate | None, bar: float | None = None, sign: str = "") -> str:
    mean, ends = mean_and_interval(estimate, bar, sign)
    return mean + (f" ({ends})" if ends else "")


def judged_score(label: str, estimate: Estimate, bar: float) -> str:
    """One score in a sentence, with its documents and its threshold."""
    figure = f"{label.capitalize()} {with_interval(estimate, bar)}"
    return f"{figure} on {count(estimate.n, 'document')}; a pass needs {threshold(bar)}."


def _beside(values: list[float], bar: float | None) -> list[Decimal]:
    """The values with as many digits as it takes for each to stay on its own side of the bar: 0.696 is not 0.70."""
    bar = -inf if bar is None else bar
    for digits in range(2, _MOST_DIGITS + 1):
        shown = [_rounded(value, digits) for value in values]
        if all((value < bar) == (float(each) < bar) for value, each in zip(values, shown, strict=True)):
            return shown
    step = Decimal(1).scaleb(-_MOST_DIGITS)
    return [Decimal(str(value)).quantize(step, ROUND_FLOOR if value < bar else ROUND_CEILING) for value in values]


def _rounded(value: float, digits: int) -> Decimal:
    """Halves go up, as on paper. A float holds 0.575 as 0.57499…, so its last places are dropped first."""
    return Decimal(f"{value:.14g}").quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP, Context(MAX_PREC))


def _written(value: Decimal, sign: str = "") -> str:
    return f"{value:{sign}z,f}".replace("-", "−")


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else "".join(names)


def quoted(names: list[str], most: int = 5) -> str:
    """The names in quotation marks. A long list ends with the number of those that are left out."""
    shown = [f"“{name}”" for name in names]
    return listed([*shown[:most], f"{len(shown) - most:,} more"] if shown[most + 1 :] else shown)


def setting_value(value: object) -> str:
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)
