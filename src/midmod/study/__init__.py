"""The public facade. Each module holds the methods for one kind of question.

They import their analysis when called, so that a command loads only what it uses.
"""

from midmod.study.crawling import Crawling
from midmod.study.importing import Importing
from midmod.study.prediction import Prediction
from midmod.study.reporting import Reporting
from midmod.study.spread import Spread
from midmod.study.timing import Timing
from midmod.study.topics import Topics
from midmod.study.trends import Trends


class Study(Reporting, Importing, Crawling, Topics, Prediction, Timing, Trends, Spread):
    """A folder of collected posts and follows, and the questions that it can answer."""
