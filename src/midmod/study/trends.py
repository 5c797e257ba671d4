"""Whether a post will trend."""

from midmod.study.base import StudyBase


class Trends(StudyBase):
    pass
