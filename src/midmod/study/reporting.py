"""The report."""

from midmod.study.base import StudyBase


class Reporting(StudyBase):
    pass
