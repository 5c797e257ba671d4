"""Every command in a user's order, through the command line and through Python.

Each way has its own study. A step may reuse what earlier steps cached, as a user's would.
"""

import json
import shlex
import sys
import time
from datetime import timedelta

from benchmarks.inputs import ZONE
from benchmarks.measure import MIDMOD, measure

# A name, the command line after STUDY, and the same in Python.
STEPS = """
import | import {files} --timezone {zone} | study.add({files!r}, timezone={zone!r})
info | info | study.info()
topic | topic steady {steady} | study.topic("steady", {steady!r})
second topic | topic sharp {sharp} | study.topic("sharp", {sharp!r})
features | features | sum(map(len, study.features().batches()))
evaluate, paper | evaluate --protocol paper --topic steady | study.evaluate(protocol="paper", topic="steady")
evaluate | evaluate | study.evaluate()
fit | fit --days 7 | study.fit(days=7)
predict --days | predict --days 7 | study.predict(days=7)
predict, draft | predict --author {author} --text news | study.predict(author={author!r}, text="news")
predict --next-posts | predict --next-posts 1 --topic steady --as-of {late} | study.predict(next_posts=1, topic="steady", as_of={late!r})
timing | timing | study.timing()
trend | trend | study.trend()
reach | reach --from {author} | study.reach(from_accounts={author!r})
seed | seed --budget 10 | study.seed(10)
block | block --from {author} --budget 5 | study.block(from_accounts={author!r}, budget=5)
report | report | study.report()
export follows | export follows -o {work}/f.parquet | study.export("follows").save({work!r} + "/f.parquet")
export posts | export posts -o {work}/p.parquet | study.export("posts").save({work!r} + "/p.parquet")
"""  # noqa: E501
_SLOW_REPEATS = ("import", "export follows", "export posts")


def steps(values):
    """Filled in as they are reached, since the first steps find the later ones' values."""
    for line in STEPS.strip().split("\n"):
        name, command, call = line.split(" | ")
        quoted = {key: shlex.quote(value) for key, value in values.items()}
        yield name, shlex.split(command.format(**quoted)), call.format(**values)


def run(inputs, size, work, in_python=True, memory=None):
    if size != "tiny":
        run(inputs, "tiny", work / "to-compile-the-kernels", in_python=False)
    work.mkdir(exist_ok=True)
    steady, sharp = inputs.topics(size)
    values = {"files": str(inputs.tables(size)), "zone": ZONE, "work": str(work)}
    values |= {"steady": steady, "sharp": sharp}
    limit = ("--memory", memory) if memory else ()
    rows = [{"job": "--help", "command_seconds": measure(MIDMOD, "--help").seconds}]
    for name, (command, *options), _ in steps(values):
        line = (MIDMOD, command, work / "command-line", *options, *limit)
        cost = measure(*line)
        rows.append({"job": name, "command_seconds": cost.seconds, "megabytes": cost.megabytes})
        rows[-1]["unmapped_megabytes"] = cost.unmapped_megabytes
        if name not in _SLOW_REPEATS:
            rows[-1]["repeat_seconds"] = measure(*line).seconds
        if name == "info":
            values |= _author_and_time(work / "command-line")
    if not in_python:
        return rows
    python = measure(sys.executable, "-m", __name__, work / "python", json.dumps(values))
    for row, seconds in zip(rows[1:], json.loads(python.output), strict=True):
        row["python_seconds"] = seconds
    return rows


def _author_and_time(folder):
    """The most followed account, and a time shortly before the end."""
    import numpy as np

    from midmod import Study
    from midmod.runtime.clock import to_datetime

    scope = Study(folder)._scope({})
    author = scope.corpus.account_columns(np.bincount(scope.edges.followee).argmax()[None])
    late = to_datetime(scope.cutoff) - timedelta(days=3)
    return {"author": author["account_id"][0].as_py(), "late": late.isoformat()}


def _in_python(folder, values):
    from midmod import Study

    study, times = Study(folder), []
    for _, _, call in steps(values):
        start = time.perf_counter()
        repr(eval(call, {"study": study}))
        times.append(time.perf_counter() - start)
    print(json.dumps(times))


if __name__ == "__main__":
    _in_python(sys.argv[1], json.loads(sys.argv[2]))
