"""The ``midmod`` program."""

from midmod.cli import main
from midmod.runtime.process import tune_process


def run() -> None:
    tune_process()
    main()


if __name__ == "__main__":
    run()
