import os

import psutil
import pytest

from midmod.runtime import workers
from midmod.runtime.workers import Workers


@pytest.mark.parametrize(
    ("given", "jobs", "gigabytes"),
    [
        ((None, None), 16, 8),
        ((2, None), 2, 2),
        ((None, "3GB"), 6, 3),
        ((None, "200MB"), 1, 0.2),
        ((None, "100GB"), 16, 100),
        ((8, "1GB"), 8, 1),
    ],
)
def test_jobs_and_memory_follow_each_other(monkeypatch, given, jobs, gigabytes):
    monkeypatch.setattr(workers, "available_cores", lambda: 16)
    assert Workers.of(*given) == Workers(jobs, int(gigabytes * 1e9))


def test_processes_end_with_their_work():
    # eval, since a worker process cannot import this file.
    found = Workers(2).map(eval, "__import__('os').getpid()", [{}] * 4, holds_gil=True)
    processes = set(found)
    assert os.getpid() not in processes
    assert not any(map(psutil.pid_exists, processes))


def test_a_failing_process_gives_its_error_and_nothing_else(capfd, caplog):
    parts = [{"wait": 0}] + [{"wait": 30}] * 9
    work = "__import__('time').sleep(wait) or 1 / 0"
    with pytest.raises(ZeroDivisionError):
        list(Workers(2).map(eval, work, parts, holds_gil=True))
    assert not capfd.readouterr().err + caplog.text
