"""Forecast how posts spread through a follow graph."""

from midmod.errors import InputError, MidmodError, StudyBusy, TooLittleData
from midmod.version import __version__

__all__ = ["InputError", "MidmodError", "StudyBusy", "TooLittleData", "__version__"]
