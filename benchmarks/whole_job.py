"""The whole job: against the script that a user would write today, and from JSON to a report."""

import sys

from benchmarks.inputs import SHARED, ZONE
from benchmarks.measure import MIDMOD, measure

SCRIPT = SHARED / "baseline/usual_tools.py"

_PAPER_PROTOCOL = """
import sys, midmod
study = midmod.Study(sys.argv[1])
study.add(sys.argv[2], timezone=sys.argv[3])
for word in sys.argv[4:]:
    study.topic(word, word)
    print(study.evaluate(protocol="paper", topic=word))
"""


def against_the_script(inputs, size, work):
    """Import, and the paper protocol for two topics."""
    if size not in ("congress", "tenth") or not SCRIPT.is_file():
        return []
    files, topics = inputs.like_congress(size), inputs.topics(size)
    script = measure(sys.executable, SCRIPT, files, *topics)
    python = measure(sys.executable, "-c", _PAPER_PROTOCOL, work / "python", files, ZONE, *topics)
    study = work / "command-line"
    commands = [measure(MIDMOD, "import", study, files, "--timezone", ZONE)]
    for word in topics:
        commands.append(measure(MIDMOD, "topic", study, word, word))
        commands.append(measure(MIDMOD, "evaluate", study, "--protocol", "paper", "--topic", word))
    return [
        {
            "job": job,
            "ours_seconds": sum(cost.seconds for cost in costs),
            "megabytes": max(cost.megabytes for cost in costs),
            "peer_seconds": script.seconds,
            "peer_megabytes": script.megabytes,
        }
        for job, costs in (("Python", [python]), ("five commands", commands))
    ]


def json_to_report(inputs, size, work):
    """``analyze`` with two topics. Congress comes as tables."""
    topics = [f"--topic={word}={word}" for word in inputs.topics(size)]
    files = inputs.json_lines(size)
    cost = measure(MIDMOD, "analyze", files, "--timezone", ZONE, *topics, "-o", work)
    page = (work / "report.html").stat().st_size / 1e6
    costs = {"ours_seconds": cost.seconds, "megabytes": cost.megabytes, "report_megabytes": page}
    return [{"job": "analyze", **costs}]


SUITES = {"script": against_the_script, "json_to_report": json_to_report}
