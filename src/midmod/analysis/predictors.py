"""What evaluation and prediction ask of a model, whichever it is.

A model is a frozen dataclass of numbers that ``store.codec`` can save. It holds no account
numbers, so it applies to any study: its features come from the scope that it is given.
"""

from dataclasses import dataclass
from typing import Protocol

from midmod.corpus.edges import Edges
from midmod.corpus.scope import Scope
from midmod.runtime.arrays import Floats, Ints

LEVEL = 0.9
"""Of every interval."""


@dataclass(frozen=True)
class Estimate:
    probability: Floats
    low: Floats
    high: Floats

    def __getitem__(self, rows: Ints) -> "Estimate":
        return Estimate(self.probability[rows], self.low[rows], self.high[rows])


@dataclass(frozen=True)
class Reason:
    """One cause of one prediction."""

    words: str
    """Such as "has reposted this author 4 times in 90 days". The follower is the subject."""
    effect: float
    """On the log odds, against a typical case."""


class Scorer(Protocol):
    """A window model's view of a study at a cutoff."""

    def estimate(self, edges: Edges) -> Estimate:
        """Each edge's chance of at least one diffusion on the subject in the window."""

    def reasons(self, edges: Edges) -> list[list[Reason]]:
        """For each of a few edges, its main reasons, the strongest first."""


class WindowModel(Protocol):
    def scorer(self, scope: Scope, days: float) -> Scorer:
        """For the days after the scope's cutoff, which need not be as many as in training."""


@dataclass(frozen=True)
class Exposures:
    """Pairs of a real post and an account that might pass it on, ordered by post."""

    post: Ints
    follower: Ints

    def __getitem__(self, rows: slice) -> "Exposures":
        return Exposures(self.post[rows], self.follower[rows])


@dataclass(frozen=True)
class Draft:
    """A post that the author might make at the cutoff, and the accounts that would see it."""

    author: int
    text: str
    followers: Ints


class PostScorer(Protocol):
    """A post model's view of a study. It must be picklable and safe to call from threads."""

    def estimate(self, cases: Exposures | Draft) -> Estimate:
        """Each follower's chance of passing the post on. A real post is scored as of its time."""

    def reasons(self, cases: Exposures | Draft) -> list[list[Reason]]: ...

    def typical(self, edges: Edges) -> Estimate:
        """Each edge's chance for the followee's next post on the subject, whatever it says."""


class PostModel(Protocol):
    def scorer(self, scope: Scope, end: int) -> PostScorer:
        """For drafts at the scope's cutoff, and real posts from then until ``end``."""
