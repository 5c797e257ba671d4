"""From a model's name or path to a fitted model, and saving one."""

import json
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec
import numpy as np
import pyarrow as pa

from midmod.analysis import caveats, paper_models
from midmod.analysis.display import format_days
from midmod.analysis.labels import require_linked_reposts
from midmod.analysis.paper_models import FAMILY, PaperPostModel, PaperWindowModel
from midmod.analysis.predictors import LEVEL, PostModel, WindowModel
from midmod.analysis.result import Context, TableResult
from midmod.corpus.scope import Scope, Subject
from midmod.errors import InputError
from midmod.features.history.events import data_span
from midmod.models.periods import PeriodModel
from midmod.runtime.clock import DAY, PERIODS, show
from midmod.runtime.files import TABLE_FILES, replacing
from midmod.store.codec import from_json, to_json
from midmod.store.manifest import Topic
from midmod.version import __version__

if TYPE_CHECKING:
    from midmod.charts import Chart

FORECAST = "forecast"
NAMES = (FORECAST, *FAMILY)
MODEL_FORMAT_VERSION = 1
_USUAL_DAYS = 30
_LONGEST_DAYS = 36_500

Window = TypeVar("Window")
Post = TypeVar("Post")


@dataclass(frozen=True)
class SavedModel(Generic[Window, Post]):
    """The content of a model file."""

    format_version: int
    midmod_version: str
    name: str
    topic: str
    keywords: tuple[Topic, ...]
    kinds: tuple[int, ...]
    cutoff: int
    trained_on: tuple[str, ...]
    """The checksums of the study's files."""
    days: float
    window: Window
    post: Post

    def write(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_text(to_json(self), encoding="utf-8")

    def has_seen(self, scope: Scope) -> bool:
        return not {source.checksum for source in scope.corpus.manifest.sources}.isdisjoint(
            self.trained_on
        )

    def applied_to(self, scope: Scope) -> Scope:
        """The scope with this model's topic and reactions, where the user chose none."""
        if self.has_seen(scope) and scope.cutoff < self.cutoff:
            learned = show(self.cutoff, scope.timezone)
            raise InputError(
                f"The model learned from this data up to {learned}, so it has seen what it would "
                "predict. Fit it with an earlier --as-of, or use a later one now."
            )
        subject = scope.subject if scope.subject.topics else Subject(self.topic, self.keywords)
        kinds = self.kinds if scope.kinds == Scope.kinds else scope.kinds
        return replace(scope, subject=subject, kinds=kinds)


Model = str | SavedModel[Any, Any]
"""One of ``NAMES``, to be fitted, or a model that is."""


def choose_model(model: str | PathLike[str] | None) -> Model:
    if model is None or model in NAMES:
        return str(model or FORECAST)
    path = Path(model)
    if not path.is_file():
        raise InputError(f"--model {model} is neither a file nor one of: {', '.join(NAMES)}.")
    content = path.read_bytes()
    try:
        header = json.loads(content)
        if header["format_version"] > MODEL_FORMAT_VERSION:
            raise InputError(f"{path} was saved by a later midmod. Upgrade midmod.")
        window, post = _kinds(header["name"])
        return from_json(content, SavedModel[window, post])  # type: ignore[valid-type]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(
            f"{path} is not a whole model file ({error}). Save one with: midmod fit STUDY -o FILE"
        ) from None


def name_of(model: Model) -> str:
    return model if isinstance(model, str) else f"saved {model.name}"


def _kinds(name: str) -> tuple[type[Any], type[Any]]:
    if name == FORECAST:
        from midmod.analysis.forecast import ForecastPostModel, ForecastWindowModel

        return ForecastWindowModel, ForecastPostModel
    return PaperWindowModel, PaperPostModel


def check_days(days: float, option: str = "--days") -> float:
    if not 0 < days <= _LONGEST_DAYS:
        raise InputError(f"{option} must be above 0 and at most {_LONGEST_DAYS:,}, not {days:g}.")
    return float(days)


def usual_days(scope: Scope, longest: float = _USUAL_DAYS) -> float:
    """A window that leaves enough history before it to learn from."""
    days = min(longest, data_span(scope.without_silence()) / 3 / DAY)
    return float(int(days) or days)


def window_model(scope: Scope, model: Model, days: float) -> WindowModel:
    def train() -> WindowModel:
        scope.require_posts()
        if model == FORECAST:
            from midmod.analysis.forecast import train_window_model

            return train_window_model(scope, days)
        length = paper_models.training_length(scope, days)
        cases = paper_models.window_cases(scope, length)
        fitted, _ = paper_models.fit_family(cases, [str(model)], scope.rng())
        return PaperWindowModel(fitted[str(model)], length / DAY)

    fitted: WindowModel = (
        scope.cached("window-model", [model, days], _kinds(model)[0], train)
        if isinstance(model, str)
        else model.window
    )
    return fitted


def post_model(scope: Scope, model: Model) -> PostModel:
    def train() -> PostModel:
        scope.require_posts()
        require_linked_reposts(scope)
        if model == FORECAST:
            from midmod.analysis.forecast import train_post_model

            return train_post_model(scope)
        length = paper_models.training_length(scope, usual_days(scope))
        cases = paper_models.post_cases(scope, length)
        fitted, _ = paper_models.fit_family(cases, [str(model)], scope.rng())
        return PaperPostModel.of(fitted[str(model)], length)

    fitted: PostModel = (
        scope.cached("post-model", model, _kinds(model)[1], train)
        if isinstance(model, str)
        else model.post
    )
    return fitted


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fit(TableResult):
    """A fitted model. The table says what it relies on."""

    model: str
    days: float
    saved: SavedModel[Any, Any] = field(repr=False)

    def headline(self) -> str:
        return f"Fitted the {self.model} model, for posts and windows of {format_days(self.days)}."

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model, for ``model=path``; or the table, to .csv, .parquet or .xlsx."""
        if Path(path).suffix.lower() in TABLE_FILES:
            super().save(path)
        else:
            self.saved.write(Path(path))

    def charts(self) -> dict[str, "Chart"]:
        from midmod.charts import bars, points

        if self.model == FORECAST:
            title = "What the model relies on"
            return {"features": bars(self.table[:15], "feature", "importance", title=title)}
        title = "Log odds per standard deviation, all periods pooled"
        strongest = self.table[: min(15, len(self.saved.window.model.features))]
        chart = points(
            strongest, "feature", "coefficient", low="low", high="high", reference=0, title=title
        )
        return {"features": chart}


def fit(scope: Scope, model: Model, days: float | None) -> Fit:
    if not isinstance(model, str):
        raise InputError(f"fit takes a model's name, one of: {', '.join(NAMES)}.")
    days = usual_days(scope) if days is None else check_days(days)
    saved = SavedModel[Any, Any](
        MODEL_FORMAT_VERSION,
        __version__,
        model,
        scope.subject.name,
        scope.subject.topics,
        scope.kinds,
        scope.cutoff,
        tuple(sorted(source.checksum for source in scope.corpus.manifest.sources)),
        days,
        window_model(scope, model, days),
        post_model(scope, model),
    )
    return Fit(
        table=saved.window.importances()
        if model == FORECAST
        else _coefficients(saved.window.model),
        context=Context.of(scope),
        notes=tuple(caveats.about_the_cutoff(scope)),
        model=model,
        days=days,
        saved=saved,
    )


def _coefficients(model: PeriodModel) -> pa.Table:
    """Per standard deviation of each feature's logarithm, the pooled model's first."""
    order = np.argsort(-np.abs(model.pooled.mean[1:]), kind="stable")
    tables = []
    for period, posterior in zip(("pooled", *PERIODS), (model.pooled, *model.periods), strict=True):
        low, high = posterior.coefficient_interval(LEVEL)
        columns = {"coefficient": posterior.mean, "low": low, "high": high}
        tables.append(
            pa.table(
                {"period": [period] * len(order), "feature": [model.features[at] for at in order]}
                | {name: values[order + 1] for name, values in columns.items()}
            )
        )
    return pa.concat_tables(tables)
