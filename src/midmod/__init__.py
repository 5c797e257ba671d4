"""Forecast how posts spread through a follow graph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from midmod.errors import InputError, MidmodError, StudyBusy, TooLittleData
from midmod.version import __version__

if TYPE_CHECKING:
    from midmod.models.estimator import BayesianLogisticRegression
    from midmod.study import Study
    from midmod.study.reporting import analyze, demo
    from midmod.study.spread import block, reach, seed

# Loaded on first use, so that `midmod --help` waits for none of them.
_LAZY = {
    "BayesianLogisticRegression": "midmod.models.estimator",
    "Study": "midmod.study",
    **dict.fromkeys(("analyze", "demo"), "midmod.study.reporting"),
    **dict.fromkeys(("block", "reach", "seed"), "midmod.study.spread"),
}

__all__ = [
    "BayesianLogisticRegression",
    "InputError",
    "MidmodError",
    "Study",
    "StudyBusy",
    "TooLittleData",
    "__version__",
    "analyze",
    "block",
    "demo",
    "reach",
    "seed",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'midmod' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
