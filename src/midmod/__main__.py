"""The ``midmod`` program."""

import gc

from midmod.cli import main
from midmod.runtime.process import tune_process


def run() -> None:
    tune_process()
    try:
        main()
    finally:
        gc.freeze()  # Else Python's exit searches all of numba's objects for cycles.


if __name__ == "__main__":
    run()
