"""Topics and their event types."""

from midmod.study.base import StudyBase


class Topics(StudyBase):
    pass
