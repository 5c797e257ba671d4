"""Whether a post will trend."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from midmod.study.base import Options, StudyBase

if TYPE_CHECKING:
    from midmod.analysis.trends.answer import Trend


class Trends(StudyBase):
    def trend(
        self,
        *,
        size: int | None = None,
        first: int | None = None,
        minutes: float | None = None,
        **options: Unpack[Options],
    ) -> Trend:
        """What is taking off at the cutoff, and how well the early warning and crowd vote do.

        With ``size``, ``first`` or ``minutes``, the table gives each later post's chance of
        reaching ``size`` reposts, from its ``first`` reposts or its first ``minutes``. What is not
        given is chosen from the data. Without ``as_of``, the later posts are about the last
        quarter of the data.
        """
        from midmod.analysis.trends.answer import trend
        from midmod.analysis.trends.question import check_question

        check_question(size, first, minutes)
        return trend(self._scope(options), size, first, minutes)
