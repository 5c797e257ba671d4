"""The ``forecast`` model: who will pass a post on, learned from the study's own past."""

from midmod.analysis.forecast.posts import ForecastPostModel, train_post_model
from midmod.analysis.forecast.windows import ForecastWindowModel, train_window_model

__all__ = ["ForecastPostModel", "ForecastWindowModel", "train_post_model", "train_window_model"]
