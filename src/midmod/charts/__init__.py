"""Tables in, charts out.

Each builder takes an Arrow table (or a mapping of columns), column names and the ``Options``.
Categories and groups keep the order in which the table first shows them.
"""

from midmod.charts.cascades import tree
from midmod.charts.categories import bars, points
from midmod.charts.chart import Chart
from midmod.charts.columns import Options
from midmod.charts.curves import lines
from midmod.charts.grids import heatmap

__all__ = ["Chart", "Options", "bars", "heatmap", "lines", "points", "tree"]
