"""Input past a stated limit is refused in a process whose memory is capped."""

import gzip
import json
import subprocess
import sys
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

MIB = 2**20

CAPPED = """
import json, re, resource, sys
from pathlib import Path
from midmod import Study
from midmod.errors import InputError

def outcome(path):
    try:
        return " ".join(Study(path.with_suffix(".study"), jobs=1).add(path).notes)
    except InputError as error:
        return str(error)

folder = Path(sys.argv[1])
for sound in folder.glob("sound.*"):
    outcome(sound)
used = int(re.search(r"VmData:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (768 << 20),) * 2)
try:
    bytearray(1 << 30)
except MemoryError:
    print(json.dumps({path.name: outcome(path) for path in list(folder.glob("past-*"))}))
"""
HEADER = b"post_id,author_id,created_at,text\n"
TWEET = b'{"id": "5", "author_id": "6", "created_at": "2020-03-01T00:00:00Z", "text": "hi"}\n'


def gigabytes(start, filler):
    return gzip.compress(start) + gzip.compress(filler * (MIB // len(filler))) * 2048


def workbook(path, far_cell=None):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["follower_id", "followee_id"])
        sheet.write_row(1, 0, ["1", "2"])
        if far_cell:
            sheet.write(far_cell, "stray")


def write_files(folder):
    files = {
        "sound.csv": HEADER + b"1,2,2020-03-01,hi\n",
        "sound.json": b"[\n" + TWEET + b"]",
        "past-line.jsonl.gz": gigabytes(TWEET * 3 + b'{"text": "', b"a"),
        "past-element.json.gz": gigabytes(b'[\n{"text": "', b"a"),
        "past-nesting.jsonl": TWEET * 3 + b'{"a":' * 200_000 + b"1" + b"}" * 200_000 + b"\n",
        "past-row.csv.gz": gigabytes(HEADER + b"1,2,2020-03-01,", b"a"),
        "past-ratio.parquet.gz": gigabytes(b"PAR1", b"\0"),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    workbook(folder / "sound.xlsx")
    workbook(folder / "past-cells.xlsx", "XFD1048576")
    workbook(folder / "past-unpacked.xlsx")
    with zipfile.ZipFile(folder / "past-unpacked.xlsx", "a") as archive:
        archive.writestr("xl/padding.xml", "")
        archive.getinfo("xl/padding.xml").file_size = 2**30
    # A dictionary makes a few kilobytes of this, and a batch of its rows takes gigabytes.
    rows = 2000
    text = pa.DictionaryArray.from_arrays([0] * rows, ["a" * MIB])
    posts = {"post_id": range(rows), "author_id": [1] * rows, "created_at": ["2020-03-01"] * rows}
    pq.write_table(
        pa.table(posts | {"text": text}),
        folder / "past-repeats.parquet",
        store_schema=False,
        dictionary_pagesize_limit=2 * MIB,
        compression="zstd",
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_each_limit_holds_under_a_memory_cap(tmp_path):
    write_files(tmp_path)
    done = subprocess.run([sys.executable, "-c", CAPPED, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    causes = {
        "past-line.jsonl.gz": "32 MiB",
        "past-element.json.gz": "32 MiB",
        "past-nesting.jsonl": "line 4: nested deeper than the limit",
        "past-row.csv.gz": "limit of 16 MiB",
        "past-ratio.parquet.gz": "500 times its size",
        "past-cells.xlsx": "limit of 25,000,000 cells",
        "past-unpacked.xlsx": "limit of 512 MiB",
        "past-repeats.parquet": "limit of 512 MiB",
    }
    outcomes = json.loads(done.stdout)
    assert {name: said for name, said in outcomes.items() if causes[name] not in said} == {}
    assert outcomes.keys() == causes.keys()
