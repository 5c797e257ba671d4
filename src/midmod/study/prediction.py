"""Who will pass a post on."""

from midmod.study.base import StudyBase


class Prediction(StudyBase):
    pass
