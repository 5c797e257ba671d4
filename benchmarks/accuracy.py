"""The accuracy figures of the docs, on congress: python -m benchmarks.accuracy"""

import tempfile

import numpy as np

from benchmarks.inputs import SHARED, ZONE
from midmod import Study, TooLittleData

CUTOFF = "2015-03-01"
FIVE_TOPICS = {
    "budget": "budget",
    "women": "women",
    "jobs": "jobs",
    "students": "student,students",
    "veterans": "veteran,veterans",
}


def main():
    with tempfile.TemporaryDirectory() as folder:
        study = Study(folder)
        study.add(SHARED / "data/congress", timezone=ZONE)
        for name, words in (FIVE_TOPICS | {"shutdown": "shutdown", "sotu": "sotu"}).items():
            study.topic(name, words)
        for topic in ("shutdown", "jobs"):
            print(study.evaluate(protocol="paper", topic=topic), end="\n\n")
        print(study.evaluate(as_of=CUTOFF, days=90), end="\n\n")
        print(study.evaluate(as_of=CUTOFF, next_posts=60), end="\n\n")
        print(study.evaluate(since="2015-04-01", as_of="2015-04-21", days=10), end="\n\n")
        by_topic = {}
        for topic in FIVE_TOPICS:
            try:
                result = study.evaluate(as_of=CUTOFF, days=90, topic=topic)
            except TooLittleData as error:
                print(topic, error)
                continue
            models = result.table["model"].to_pylist()
            by_topic[topic] = [result.score(model) for model in models]
            print(topic, result.positives, np.round(by_topic[topic], 3))
        print(
            "Mean AP:",
            dict(
                zip(models, np.mean(list(by_topic.values()), axis=0).round(3).tolist(), strict=True)
            ),
        )
        print(study.cross_test())


if __name__ == "__main__":
    main()
