"""Collecting data from a platform."""

from midmod.study.base import StudyBase


class Crawling(StudyBase):
    pass
