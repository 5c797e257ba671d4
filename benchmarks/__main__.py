"""Run the benchmarks, and print Markdown tables: python -m benchmarks [SUITE...]"""

import argparse
import compileall
import importlib
import tempfile
from functools import partial
from pathlib import Path

import midmod
from benchmarks import commands, inputs, whole_job

PARTS = (
    "sentiment",
    "regression",
    "overlap",
    "table_import",
    "json_import",
    "forecast",
    "cascades",
    "crawl",
)
SUITES = (*PARTS, "commands", "script", "json_to_report")


def show(title, rows):
    """One table. A row with a peer gets its ratio."""
    for row in rows:
        if row.get("peer_seconds"):
            row["ratio"] = row["peer_seconds"] / row["ours_seconds"]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [columns, ["---"] * len(columns)]
    lines += [[cell(row.get(name, "")) for name in columns] for row in rows]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"Some of: {', '.join(SUITES)}. By default, all.")
    parser.add_argument("--sizes", nargs="+", choices=inputs.SIZES, default=inputs.SIZES)
    parser.add_argument("--keep", type=Path, help="Keep the generated inputs here, to reuse them.")
    parser.add_argument("--random-state", type=int, default=2028)
    parser.add_argument("--no-python", action="store_true", help="Time commands one way only.")
    parser.add_argument("--memory", help="Give the command line this limit, such as 1GB.")
    given = parser.parse_args()
    if unknown := set(given.suites) - set(SUITES):
        parser.error(f"no suite {min(unknown)!r}")
    # As an installed package would be.
    compileall.compile_dir(Path(midmod.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        made = inputs.Inputs(given.keep or Path(scratch), given.random_state)
        sizes = [size for size in given.sizes if size != "congress" or inputs.SHARED.is_dir()]
        for suite in given.suites or SUITES:
            if suite in PARTS:
                show(suite, importlib.import_module(f"benchmarks.{suite}").run())
                continue
            run = whole_job.SUITES.get(suite) or partial(
                commands.run, in_python=not given.no_python, memory=given.memory
            )
            for size in sizes:
                with tempfile.TemporaryDirectory(dir=scratch) as work:
                    if rows := run(made, size, Path(work)):
                        show(f"{suite}: {size}", rows)


if __name__ == "__main__":
    main()
