"""The wall time and peak memory of a process and its children."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

MIDMOD = Path(sys.executable).with_name("midmod")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Resident, mapped files included, sampled 20 times a second."""
    unmapped_megabytes: float
    """Without the mapped files, whose pages the system can drop. It is told apart on Linux."""
    output: str


def measure(*command):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, peak, unmapped = time.perf_counter(), 0, 0
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        watched = psutil.Process(process.pid)
        while process.returncode is None:
            with suppress(psutil.Error):
                family = [watched, *watched.children(recursive=True)]
                used = [member.memory_info() for member in family]
                resident = sum(one.rss for one in used)
                peak = max(peak, resident)
                unmapped = max(unmapped, resident - sum(getattr(one, "shared", 0) for one in used))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.read()}")
        return Cost(seconds, peak / 1e6, unmapped / 1e6, output.read())
