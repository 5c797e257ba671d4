"""The early warning and the crowd vote on real data.

python benchmarks/early_warning.py DATA, where DATA holds rumour-cascades/ and congress/.
"""

import sys
import tempfile
import time
from pathlib import Path

from midmod import Study

CONGRESS_TOPICS = {
    **{name: [name] for name in ("shutdown", "sotu", "jobs", "women", "budget")},
    "students": ["student", "students"],
    "veterans": ["veteran", "veterans"],
}


def show(title, study, **options):
    start = time.process_time()
    trend = study.trend(**options)
    print(f"== {title}: {time.process_time() - start:.1f} s of processor time\n")
    for part in (trend.early_warning, trend.crowd_vote):
        if part:
            print(part, end="\n\n")


def main(data):
    with tempfile.TemporaryDirectory() as folder:
        rumours, congress = Study(Path(folder, "rumours")), Study(Path(folder, "congress"))
        rumours.add(data / "rumour-cascades")
        show("rumours, 25 reposts", rumours, size=300, first=25, as_of="2016-01-01")
        show("rumours, 5 minutes", rumours, size=300, minutes=5, as_of="2016-01-01")
        congress.add(data / "congress", timezone="America/New_York")
        for name, words in CONGRESS_TOPICS.items():
            congress.topic(name, words)
        show("congress", congress)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
