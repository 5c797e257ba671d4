"""Getting data in and out."""

from midmod.study.base import StudyBase


class Importing(StudyBase):
    pass
