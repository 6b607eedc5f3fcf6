"""The text of `/metrics`. It describes the whole installation, so every web process gives the same."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from django_scopes import scopes_disabled
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString
from redis import RedisError

from agenthall.wire import TERMINAL_STATES
from hall_agents.catalog.models import Agent
from hall_platform.tenants.models import Tenant
from hall_tasks.readiness import workers_alive
from hall_tasks.telemetry import counting, tally
from hall_tasks.telemetry.gauges import Names, state_label, task_gauges, webhook_gauges

Totals = dict[tally.Key, float]

_BUCKETS = [floatToGoString(bound) for bound in (*tally.BOUNDS, float("inf"))]  # type: ignore[no-untyped-call]


def exposition() -> bytes:
    with scopes_disabled():
        return generate_latest(_Installation())


class _Installation(Collector):
    def collect(self) -> Iterator[Metric]:
        names = {pk: slugs for pk, *slugs in Agent.objects.values_list("pk", "tenant__slug", "slug")}
        yield from task_gauges(names)
        yield from webhook_gauges(dict(Tenant.objects.values_list("pk", "slug")))
        try:
            totals = tally.totals()
        except RedisError:
            totals = None
        yield GaugeMetricFamily("agenthall_redis_up", "Whether Redis answers.", value=totals is not None)
        yield GaugeMetricFamily("agenthall_workers_up", "Whether a worker was heard from.", value=workers_alive())
        if totals is not None:
            yield from _counters(totals, names)
            yield from _histograms(totals, names)


def _counters(totals: Totals, names: Names) -> Iterator[Metric]:
    """Each starts at zero, or Prometheus would miss its first increase."""
    labels = ["tenant", "agent"]
    accepted = CounterMetricFamily("agenthall_tasks_accepted", "Tasks that were accepted.", labels=labels)
    ended = CounterMetricFamily("agenthall_tasks_ended", "Tasks that ended.", labels=[*labels, "state"])
    lost = CounterMetricFamily("agenthall_lease_losses", "Turns whose worker died or froze.", labels=labels)
    tried = CounterMetricFamily("agenthall_webhook_attempts", "Requests to webhooks.", labels=[*labels, "outcome"])
    for agent_id, slugs in names.items():
        accepted.add_metric(slugs, totals.get((counting.ACCEPTED, agent_id), 0))
        lost.add_metric(slugs, totals.get((counting.LEASE_LOST, agent_id), 0))
        for state in sorted(TERMINAL_STATES):
            ended.add_metric([*slugs, state_label(state)], totals.get((counting.ENDED, agent_id, state), 0))
        for outcome in ("delivered", "failed"):
            tried.add_metric([*slugs, outcome], totals.get((counting.WEBHOOK_TRIED, agent_id, outcome), 0))
    yield from (accepted, ended, lost, tried)


def _histograms(totals: Totals, names: Names) -> Iterator[Metric]:
    labels = ["tenant", "agent"]
    families = {
        counting.QUEUE_WAIT: HistogramMetricFamily(
            "agenthall_queue_wait_seconds", "From being queued to being taken by a worker.", labels=labels
        ),
        counting.DURATION: HistogramMetricFamily(
            "agenthall_task_duration_seconds", "From acceptance to the end, with pauses.", labels=labels
        ),
        counting.REQUEST: HistogramMetricFamily(
            "agenthall_request_duration_seconds", "Authenticated A2A operations.", labels=["operation", "outcome"]
        ),
    }
    series: defaultdict[tally.Key, dict[object, float]] = defaultdict(dict)
    for key, amount in totals.items():
        if key[0] in families:
            series[key[:-1]][key[-1]] = amount
    for (name, *values), amounts in series.items():
        if shown := list(map(str, values)) if name == counting.REQUEST else names.get(values[0]):
            counts = accumulate(amounts.get(number, 0) for number in range(len(_BUCKETS)))
            families[str(name)].add_metric(shown, list(zip(_BUCKETS, counts, strict=True)), amounts.get(tally.SUM, 0))
    yield from families.values()
