import gc

# Requests in progress hold many objects that die without a collector's help. At the default threshold of 700, each is
# looked at several times. The other two numbers keep full collections from becoming as much rarer.
_YOUNG_OBJECTS, _OLDER_THRESHOLDS = 100_000, (3, 3)
_MOST_YOUNG_OBJECTS = 800_000


def collect_rarely() -> None:
    """Call it before the imports too, which it makes a seventh quicker."""
    gc.set_threshold(_YOUNG_OBJECTS, *_OLDER_THRESHOLDS)


def settle_memory() -> None:
    """Call it once a long-running process has loaded its code."""
    # Spares each full collection a walk over every module and class.
    gc.collect()
    gc.freeze()
    collect_rarely()
    gc.callbacks.append(_adjust_threshold)


def _adjust_threshold(phase: str, collection: dict[str, int]) -> None:
    """With thousands of requests in progress, collections that find nothing would take a third of the time."""
    if phase == "stop":
        young = gc.get_threshold()[0]
        was_in_vain = collection["collected"] < young // 100
        gc.set_threshold(min(2 * young, _MOST_YOUNG_OBJECTS) if was_in_vain else _YOUNG_OBJECTS, *_OLDER_THRESHOLDS)
