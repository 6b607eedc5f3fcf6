"""Runs the benchmarks, each on a fresh `agenthall up --demo`, and prints Markdown tables."""

import argparse

import uvloop

from benchmarks import footprint, pages, recovery, registry, report, scaling, servers, stress, versus, workloads
from tests.runtime.lab import LAB

SECTIONS = {
    "peer": versus.peer,
    "bindings": versus.bindings,
    "idle": footprint.idle,
    "cost": footprint.cost,
    "streams": footprint.streams,
    "stored": stress.stored,
    "pages": pages.pages,
    "fairness": stress.fairness,
    "overload": stress.overload,
    "recovery": recovery.recovery,
    "sizes": scaling.sizes,
    "tenants": scaling.tenants,
    "calls": scaling.calls,
    "registry": registry.search,
}
AGENTS = {"sizes": [scaling.AGENT], "recovery": [LAB]}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; all by default")
parser.add_argument("--runs", type=int, default=report.RUNS, help="a figure is the median of this many")
parser.add_argument("--seconds", type=float, default=workloads.SECONDS, help="how long one run lasts")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"there is no section {', '.join(unknown)}")
report.RUNS, workloads.SECONDS = options.runs, options.seconds
for name in options.sections or SECTIONS:
    with servers.agenthall(*AGENTS.get(name, ())) as hall:
        uvloop.run(SECTIONS[name](hall))
