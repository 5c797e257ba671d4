"""The command line. Each command is a thin layer over the ``Study`` method of the same name."""

from midmod.cli import crawling, importing, prediction, reporting, spread, timing, topics, trends
from midmod.cli.conventions import main

__all__ = [
    "crawling",
    "importing",
    "main",
    "prediction",
    "reporting",
    "spread",
    "timing",
    "topics",
    "trends",
]
