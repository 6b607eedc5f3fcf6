"""Bar charts by day, laid out here and drawn as SVG by `console/chart.html`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

_TIME_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 120, 300, 600, 1800, 7200, 21600, 43200, 172800]


@dataclass(frozen=True)
class Column:
    day: date
    left: str  # per cent, as are the heights
    bars: list[tuple[str, str]]  # the top and height of each series
    label: str


@dataclass(frozen=True)
class Chart:
    title: str
    headline: str
    series: list[str]
    columns: list[Column]
    width: str
    ticks: list[str]  # from the top down
    is_empty: bool


def last_days(count: int) -> list[date]:
    """Days are UTC, as usage counts them."""
    today = datetime.now(UTC).date()
    return [today - timedelta(days=back) for back in reversed(range(count))]


def midnight(day: date) -> datetime:
    return datetime.combine(day, time.min, UTC)


def count_step(half: float) -> float:
    magnitude = 10 ** math.floor(math.log10(max(half, 1)))
    return float(next(step * magnitude for step in (1, 2, 3, 5, 10) if step * magnitude >= half))


def time_step(half: float) -> float:
    return next((step for step in _TIME_STEPS if step >= half), math.ceil(half / 86400) * 86400)


def bar_chart(
    title: str,
    headline: str,
    days: Sequence[date],
    series: Mapping[str, Mapping[date, float]],
    spell: Callable[[float], str],
    step_for: Callable[[float], float] = count_step,
) -> Chart:
    """The series are drawn one over the other, so give the largest first."""
    peak = max((value for values in series.values() for value in values.values()), default=0)
    step, slot = step_for(peak / 2), 100 / len(days)
    columns = []
    for position, day in enumerate(days):
        heights = [max(values[day] / step * 50, 1.5) if values.get(day) else 0 for values in series.values()]
        label = ", ".join(f"{name} {spell(values[day])}" for name, values in series.items() if day in values)
        bars = [(f"{100 - height:.1f}", f"{height:.1f}") for height in heights]
        columns.append(Column(day, f"{(position + 0.15) * slot:.2f}", bars, label or "nothing"))
    ticks = [spell(step * 2), spell(step), "0"]
    return Chart(title, headline, list(series), columns, f"{slot * 0.7:.2f}", ticks, not peak)
