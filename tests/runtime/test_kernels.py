import subprocess
import sys

CALLER = """
from midmod.runtime.kernels import kernel
from midmod_callee import inner

@kernel
def outer():
    return inner()
"""
CALLEE = """
from midmod.runtime.kernels import inline

@inline
def inner():
    return {}
"""
RUN = "import logging; logging.basicConfig(level='INFO'); import caller; print(caller.outer())"


def test_a_kernel_is_compiled_once_and_again_when_its_callee_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(value):
        (tmp_path / "midmod_callee.py").write_text(CALLEE.format(value))
        done = subprocess.run(
            [sys.executable, "-B", "-c", RUN], cwd=tmp_path, capture_output=True, text=True
        )
        return int(done.stdout), "Compiling kernels" in done.stderr

    (tmp_path / "caller.py").write_text(CALLER)
    # A file in its place makes the folder beside the source as unusable as a read-only one.
    (tmp_path / "__pycache__").touch()
    assert [run(1), run(1), run(2)] == [(1, True), (1, False), (2, True)]
