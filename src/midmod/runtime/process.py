"""Settings for a process that midmod owns. A library must not impose them on its caller's."""

import gc
import os
import sys


class _WithoutPandas:
    """Arrow imports pandas if it can, which is a third of a quick command's time."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("midmod's own processes do not use pandas", name=name)


def tune_process() -> None:
    """Call it before NumPy is imported."""
    sys.meta_path.insert(0, _WithoutPandas())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads spin on a core.
    gc.set_threshold(100_000)  # Imports and readers make many objects and next to no cycles.
