"""The ``midmod`` program. It owns its process, so it may do what a library must not."""

import gc
import os
import sys

from midmod.cli import main


class _WithoutPandas:
    """Arrow imports pandas if it can, which is a third of a quick command's time."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("midmod's commands do not use pandas", name=name)


def run() -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Starting its idle threads takes time.
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    main()


if __name__ == "__main__":
    run()
