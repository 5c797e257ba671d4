"""Everything that a report shows, as the analyses gave it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from midmod.analysis.activity import Activity
from midmod.analysis.cross_test import CrossTest
from midmod.analysis.forward_protocol import ForwardEvaluation
from midmod.analysis.overview import Overview
from midmod.analysis.paper_protocol import PaperEvaluation
from midmod.analysis.prediction import WindowPrediction
from midmod.analysis.result import Context
from midmod.analysis.spread.blocks import BlockChoice
from midmod.analysis.spread.cascade_table import CascadeTrees
from midmod.analysis.spread.reach import Reach
from midmod.analysis.spread.seeds import SeedChoice
from midmod.analysis.timing import TimingAdvice
from midmod.analysis.topics import TopicTable
from midmod.analysis.trends.answer import Trend
from midmod.errors import TooLittleData
from midmod.report.directory import Directory
from midmod.report.record import Record

Found = TypeVar("Found")


@dataclass(frozen=True)
class Missing:
    """In place of a result that the data cannot give."""

    reason: str
    opening: str = "Too little data: "

    def __str__(self) -> str:
        return self.opening + self.reason


def attempt(analysis: Callable[[], Found]) -> Found | Missing:
    try:
        return analysis()
    except TooLittleData as lack:
        return Missing(lack.reason)


@dataclass(frozen=True)
class Accuracy:
    forward: ForwardEvaluation | Missing
    forward_by_topic: dict[str, ForwardEvaluation | Missing]
    paper: dict[str, PaperEvaluation | Missing]
    """By topic, or for all posts if there are no topics."""
    cross_test: CrossTest | Missing
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Accounts:
    prediction: WindowPrediction
    directory: Directory
    reliance: pa.Table | None
    """What the forecast model relies on, if that is the model."""


@dataclass(frozen=True)
class Spreading:
    """``reach`` and ``block`` are for a usual post by the first seed."""

    seed: SeedChoice
    reach: Reach | Missing
    block: BlockChoice | Missing


@dataclass(frozen=True)
class Findings:
    context: Context
    record: Record
    overview: Overview
    activity: Activity
    topics: TopicTable
    accuracy: Accuracy
    accounts: Accounts | Missing
    timing: TimingAdvice | Missing
    timing_by_type: dict[str, TimingAdvice | Missing]
    spreading: Spreading | Missing
    cascades: CascadeTrees | Missing
    trend: Trend | Missing
