import gc


def settle_memory() -> None:
    """Call it once a long-running process has loaded its code."""
    # Spares each full collection a walk over every module and class.
    gc.collect()
    gc.freeze()
    # A batch allocates thousands of short-lived objects. At the default of 700, each is looked at several times.
    gc.set_threshold(20_000)
