"""When to post."""

from midmod.study.base import StudyBase


class Timing(StudyBase):
    pass
