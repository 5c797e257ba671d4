"""When to post."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from midmod.study.base import Options, StudyBase

if TYPE_CHECKING:
    from midmod.analysis.timing import TimingAdvice


class Timing(StudyBase):
    def timing(self, author: str | None = None, **options: Unpack[Options]) -> TimingAdvice:
        """When posts do better, on a topic or with one author's audience.

        It gives the paper's four periods, the hours of the week, and the best time if one is clear.
        """
        from midmod.analysis.timing import advise

        return advise(self._scope(options), author)
