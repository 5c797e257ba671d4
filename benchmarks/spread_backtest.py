"""The backtests of reach and seeding on the US Congress, or on any study.

python benchmarks/spread_backtest.py FOLDER_OF_CONGRESS_FILES_OR_STUDY [CUTOFF]
"""

import sys
import tempfile
from pathlib import Path

from midmod import MidmodError, Study

CUTOFF = "2015-03-01"


def opened(folder, scratch):
    try:
        Study(folder).info()
    except MidmodError:
        Study(scratch).add(folder, timezone="America/New_York")
        return Study(scratch)
    return Study(folder)


def main(folder=Path(__file__).parents[2] / "shared/data/congress", cutoff=CUTOFF):
    with tempfile.TemporaryDirectory() as scratch:
        study = opened(folder, scratch)
        trees = study.cascades()
        print(trees.headline(), trees.routes.to_pandas().to_string(index=False), sep="\n")
        print(study.edge_probabilities(as_of=cutoff).headline())
        reach = study.backtest_reach(as_of=cutoff)
        print(f"\n{reach}\n")
        print(f"CRPS is {reach.skill:.1%} lower ({reach.skill_low:.1%} to {reach.skill_high:.1%}).")
        print(f"The 90% intervals held {reach.coverage:.1%} of the posts.")
        print(f"\n{study.backtest_seeds()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
