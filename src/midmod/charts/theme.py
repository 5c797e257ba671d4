"""The look that all charts share."""

INK = "#1f2933"
MUTED = "#5f6b76"
FAINT = "#b8c0c8"
GRID = "#e8ebee"

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#777777"]
"""After Okabe and Ito (2008): distinct under the common kinds of colour blindness."""
RAISES, LOWERS = "#0072b2", "#d55e00"
SEQUENTIAL = ["#f1f7fb", "#6fb1d9", "#08457e"]
DIVERGING = ["#a63d00", "#f0a868", "#f7f7f7", "#6fb1d9", "#08457e"]

PHONE_WIDTH = 320
LETTER_WIDTH = 6
"""A generous mean, in pixels, for judging how much text fits."""

_TEXT = {"labelFontSize": 11, "labelColor": INK, "titleFontSize": 11, "titleColor": MUTED}

CONFIG = {
    "font": "Helvetica, Arial, 'Liberation Sans', sans-serif",
    "background": "white",
    "padding": 8,
    "view": {"stroke": None},
    # Vega-Lite would paste titles into an expression to describe each mark.
    "mark": {"aria": False},
    "text": {"fontSize": 11, "color": INK},
    "title": {
        "anchor": "start",
        "frame": "bounds",
        "fontSize": 14,
        "color": INK,
        "subtitleColor": MUTED,
        "offset": 10,
    },
    "axis": _TEXT
    | {
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "labelPadding": 6,
        "labelSeparation": 8,
        "gridColor": GRID,
        "domain": False,
        "ticks": False,
    },
    "legend": _TEXT
    | {"titleFontWeight": "normal", "orient": "top", "offset": 10, "columnPadding": 14},
}
