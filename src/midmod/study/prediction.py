"""Who will pass a post on."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Literal, Unpack

from midmod.errors import InputError, TooLittleData
from midmod.study.base import FilePath, Options, StudyBase

if TYPE_CHECKING:
    from midmod.analysis.cross_test import CrossTest
    from midmod.analysis.feature_table import FeatureTable
    from midmod.analysis.fitting import Fit
    from midmod.analysis.forward_protocol import ForwardEvaluation
    from midmod.analysis.paper_protocol import PaperEvaluation
    from midmod.analysis.post_prediction import PostPrediction
    from midmod.analysis.prediction import DraftPrediction, WindowPrediction

ProtocolName = Literal["forward", "paper"]


class Prediction(StudyBase):
    def features(
        self, *, protocol: ProtocolName = "forward", **options: Unpack[Options]
    ) -> FeatureTable:
        """The paper's 55 columns, for each edge and period.

        Only the "paper" protocol uses like and repost counts, which were read after the events.
        """
        from midmod.analysis.feature_table import feature_table

        return feature_table(self._scope(options), counts=_is_paper(protocol))

    def evaluate(
        self,
        *,
        protocol: ProtocolName = "forward",
        days: float | None = None,
        next_posts: float | None = None,
        test_topic: str | None = None,
        model: FilePath | None = None,
        **options: Unpack[Options],
    ) -> ForwardEvaluation | PaperEvaluation:
        """Score a model beside the paper's models and the baselines.

        The forward protocol tests on each edge over ``days``, or on each post and follower over
        ``next_posts`` days. Without ``as_of``, it cuts off after 75% of the diffusions.
        ``test_topic`` tests on a topic other than the one that is learned from.
        """
        from midmod.analysis.evaluation import evaluate_forward, evaluate_paper
        from midmod.analysis.fitting import choose_model

        if days is not None and next_posts is not None:
            raise InputError("Give --days or --next-posts, not both.")
        length = next_posts if days is None else days
        if _is_paper(protocol):
            if length is not None:
                raise InputError(
                    "The paper protocol has no future window. Choose its one window with --since "
                    "and --as-of."
                )
            return evaluate_paper(self._scope(options), test_topic, choose_model(model or "paper"))
        return evaluate_forward(
            self._scope(options),
            test_topic,
            choose_model(model),
            chosen_cutoff=options.get("as_of") is not None,
            days=length,
            per_post=next_posts is not None,
        )

    def cross_test(self, **options: Unpack[Options]) -> CrossTest:
        """Train on each topic and event type, test on each topic, and compare their features."""
        from midmod.analysis.cross_test import cross_test
        from midmod.analysis.event_types import subjects_by_type

        if options.get("topic") or options.get("type"):
            raise InputError("The cross-test covers every topic, so it takes no --topic or --type.")
        scope = self._scope(options)
        return cross_test(scope, subjects_by_type(scope))

    def fit(
        self, *, days: float | None = None, model: str | None = None, **options: Unpack[Options]
    ) -> Fit:
        """Fit a model. ``fit().save(path)`` keeps it, to apply to any study as ``model=path``."""
        from midmod.analysis.fitting import choose_model, fit
        from midmod.analysis.spread.learning import learn

        scope, chosen = self._scope(options), choose_model(model)
        fitted = fit(scope, chosen, days)
        # What cascades need is learned now too, so that reach, seed and block answer at once.
        with suppress(TooLittleData):
            learn(scope, chosen)
            learn(scope, chosen, knows_text=True)
        return fitted

    def predict(
        self,
        *,
        days: float | None = None,
        next_posts: float | None = None,
        author: str | None = None,
        text: str | None = None,
        model: FilePath | None = None,
        **options: Unpack[Options],
    ) -> WindowPrediction | PostPrediction | DraftPrediction:
        """Who will pass something on, with an interval and the main reasons. Give one of:

        - ``days``: each edge's chance of at least one diffusion in that many days;
        - ``next_posts``: each follower's chance for each real post of that many days;
        - ``author`` and ``text``: each follower's chance for a draft.

        With the first two, ``author`` keeps that account's followers alone.
        """
        from midmod.analysis import fitting, prediction
        from midmod.analysis.post_prediction import predict_posts

        if [days, next_posts, text].count(None) != 2 or (text is not None and author is None):
            raise InputError("Give one of: --days N, --next-posts N, or --author A --text TEXT.")
        chosen, scope = fitting.choose_model(model), self._scope(options)
        if not isinstance(chosen, str):
            scope = chosen.applied_to(scope)
        author = None if author is None else str(author)
        if days is not None:
            return prediction.predict_window(scope, chosen, fitting.check_days(days), author)
        if next_posts is not None:
            length = fitting.check_days(next_posts, "--next-posts")
            return predict_posts(scope, chosen, length, author)
        return prediction.predict_draft(scope, chosen, str(author), str(text))


def _is_paper(protocol: str) -> bool:
    if protocol not in ("forward", "paper"):
        raise InputError(f"--protocol is forward or paper, not {protocol!r}.")
    return protocol == "paper"
