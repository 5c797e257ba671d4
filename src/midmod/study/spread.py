"""How far a post will go, and whom to seed or block."""

from midmod.study.base import StudyBase


class Spread(StudyBase):
    pass
