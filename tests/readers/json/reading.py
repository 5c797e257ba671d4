"""Running the JSON readers without a study."""

import json
from collections import Counter
from types import SimpleNamespace

from midmod.readers.json import plan_json
from midmod.runtime.workers import Workers
from midmod.store.schema import SCHEMAS, conform


def read(path, jobs=1):
    """Every table as a list of dicts, with ``top`` and ``embedded`` posts by id."""
    plan = plan_json(path, Workers(jobs=jobs))
    found = SimpleNamespace(plan=plan, records=0, skipped=Counter(), **{n: [] for n in SCHEMAS})
    for part in plan.parts:
        for batch in part.read():
            found.records += batch.records
            found.skipped += batch.skipped
            for name, table in batch.tables.items():
                getattr(found, name).extend(conform(name, table).to_pylist())
    found.top = {post["post_id"]: post for post in found.posts if not post["embedded"]}
    found.embedded = {post["post_id"]: post for post in found.posts if post["embedded"]}
    found.profiles = {account["account_id"]: account for account in found.accounts}
    return found


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def read_bytes(folder, content, jobs=1):
    path = folder / "input"
    path.write_bytes(content)
    return read(path, jobs)


def read_records(folder, *records):
    return read_bytes(folder, as_lines(records))
