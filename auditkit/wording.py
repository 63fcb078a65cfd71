"""Figures and names as people read them, the same in every output."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING

# An error message needs this module, and must not wait for SciPy.
if TYPE_CHECKING:
    from auditkit.metrics.intervals import Estimate
    from auditkit.verdict.axis import Axis

ABSENT = "–"
# Control characters drive terminals, and the direction overrides reorder whatever is printed after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """One line that a terminal or a spreadsheet only displays."""
    return _UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else ascii(match[0])[1:-1], text)


def number(value: float | None, digits: int = 2) -> str:
    return ABSENT if value is None else f"{value:z,.{digits}f}".replace("-", "−")


def percent(value: float | None) -> str:
    return ABSENT if value is None else number(100 * value, 0) + "%"


def on_axis(value: float | None, axis: Axis | None = None) -> str:
    return percent(value) if axis and axis.as_percent else number(value)


def threshold(value: float, axis: Axis) -> str:
    """In full: a declared threshold is never rounded."""
    return f"{100 * value:g}%" if axis.as_percent else max(f"{value:.2f}", f"{value:g}", key=len)


def interval(estimate: Estimate | None, axis: Axis | None = None) -> str:
    if estimate is None or estimate.low is None:
        return ""
    return f"{on_axis(estimate.low, axis)} to {on_axis(estimate.high, axis)}"


def with_interval(estimate: Estimate | None, axis: Axis | None = None) -> str:
    if estimate is None:
        return ABSENT
    ends = interval(estimate, axis)
    return on_axis(estimate.mean, axis) + (f" ({ends})" if ends else "")


def change(estimate: Estimate | None, axis: Axis) -> str:
    """A signed difference with its interval; that of two percentages in points."""
    if estimate is None:
        return ABSENT
    form, scale, unit = ("{:+z.0f}", 100, " points") if axis.as_percent else ("{:+z.2f}", 1, "")
    mean, *ends = (
        form.format(scale * value).replace("-", "−")
        for value in (estimate.mean, estimate.low, estimate.high)
        if value is not None
    )
    return mean + unit + (f" ({ends[0]} to {ends[1]})" if ends else "")


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else "".join(names)


def setting_value(value: object) -> str:
    return "unset" if value is None else json.dumps(value, ensure_ascii=False)
