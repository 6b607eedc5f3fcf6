"""Medians, and Markdown tables."""

import statistics

RUNS = 3


async def medians(*measures):
    """Runs them in turn, several times over, so that a slow spell of the machine falls on all alike."""
    rounds = [[await measure() for measure in measures] for _ in range(RUNS)]
    return [statistics.median(figures) for figures in zip(*rounds, strict=True)]


def cell(value):
    if isinstance(value, bool):
        return "yes" if value else "**NO**"
    if isinstance(value, int | float):
        return f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.3g}"
    return value


def heading(*names):
    print()
    row(*names)
    print("|" + "---|" * len(names))


def row(*values):
    print(f"| {' | '.join(map(cell, values))} |", flush=True)
