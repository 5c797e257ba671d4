"""Asking a study each of the report's questions."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from midmod.analysis import fitting
from midmod.analysis.activity import activity_of
from midmod.analysis.cross_test import CrossTest
from midmod.analysis.display import printable
from midmod.analysis.event_types import subjects_by_type
from midmod.analysis.forward_protocol import ForwardEvaluation
from midmod.analysis.labels import label_edges
from midmod.analysis.paper_protocol import PaperEvaluation
from midmod.analysis.prediction import predict_window
from midmod.analysis.result import Context
from midmod.analysis.topics import list_topics
from midmod.corpus.columns import REACTIONS
from midmod.corpus.scope import Scope
from midmod.report.directory import build_directory
from midmod.report.findings import Accounts, Accuracy, Findings, Missing, Spreading, attempt
from midmod.report.record import Record
from midmod.runtime.clock import DAY, to_datetime
from midmod.runtime.progress import say
from midmod.store.manifest import EventType
from midmod.study.base import FilePath, Options

if TYPE_CHECKING:
    from midmod.study.reporting import Reporting

BUDGET = 5
MOST_TOPICS = 8
"""Each topic that is scored costs several fits, and the cross-test their square."""
_ENOUGH_EDGES = 75


@dataclass(frozen=True)
class Gathering:
    """Each result is the one that its own command gives, so the two share a cache."""

    study: "Reporting"
    scope: Scope
    model: FilePath | None
    options: Options

    def findings(self, pseudonymise: bool) -> Findings:
        study, scope, options = self.study, self.scope, self.options
        say("Describing the data and its topics")
        overview, topics = study.info(timezone=scope.timezone), list_topics(scope.about(None))
        accuracy = self._accuracy({name: one.posts for name, one in topics.topics.items()})
        say("Predicting who will pass posts on")
        accounts = attempt(self._accounts)
        say("Comparing times of posting")
        timing = attempt(lambda: study.timing(**options))
        types = {} if scope.subject.topics else subjects_by_type(scope)
        by_type = {
            kind: attempt(partial(study.timing, **self._about(type=cast(EventType, kind))))
            for kind in types
        }
        say("Simulating cascades")
        spreading = attempt(self._spreading)
        cascades = attempt(lambda: study.cascades(model=self.model, **options))
        say("Looking for what is taking off")
        trend = attempt(lambda: study.trend(**options))
        given = {**options, "model": self.model and Path(self.model).name}
        kinds = tuple(REACTIONS[kind] for kind in scope.kinds)
        return Findings(
            Context.of(scope),
            Record(scope.corpus.manifest, given | {"pseudonymise": pseudonymise}, kinds),
            overview,
            activity_of(scope.about(None)),
            topics,
            accuracy,
            accounts,
            timing,
            by_type,
            spreading,
            cascades,
            trend,
        )

    def _about(self, topic: str | None = None, type: EventType | None = None) -> Options:
        return self.options | Options(topic=topic, type=type)

    def _accuracy(self, posts: dict[str, int]) -> Accuracy:
        subject, defined = self.scope.subject, self.scope.corpus.manifest.topics
        chosen = self.options.get("topic")
        names = [chosen] if chosen else list(defined)
        names = [name for name in names if not subject.topics or defined[name] in subject.topics]
        largest = sorted(names, key=lambda name: -posts[name])[:MOST_TOPICS]
        scored = [name for name in names if name in largest]
        note = f"Only the {MOST_TOPICS} largest of {len(names):,} topics are scored here."
        overall = self._forward(subject.name, self.options)
        return Accuracy(
            overall,
            {name: self._forward_on(name, overall) for name in scored if name != chosen},
            {name: self._paper(name, self._about(name)) for name in scored}
            or {subject.name: self._paper(subject.name, self.options)},
            self._cross_test(len(defined)),
            (note,) if scored != names else (),
        )

    def _forward_on(
        self, topic: str, overall: ForwardEvaluation | Missing
    ) -> ForwardEvaluation | Missing:
        """In the overall test's window if that has enough of the topic, which saves a fit."""
        if isinstance(overall, ForwardEvaluation) and overall.context:
            cutoff, length = overall.context.cutoff, int(overall.days * DAY)
            then = self.scope.about(topic).at(cutoff)
            windows = (label_edges(then, at, at + length) for at in (cutoff - length, cutoff))
            if all(labels.diffused.sum() >= _ENOUGH_EDGES for labels in windows):
                options = self._about(topic) | Options(as_of=to_datetime(cutoff))
                return self._forward(topic, options, overall.days)
        return self._forward(topic, self._about(topic))

    def _forward(
        self, name: str, options: Options, days: float | None = None
    ) -> ForwardEvaluation | Missing:
        say(f"Testing forecasts on {printable(name)}")
        evaluate = partial(self.study.evaluate, model=self.model, days=days, **options)
        return cast(ForwardEvaluation | Missing, attempt(evaluate))

    def _paper(self, name: str, options: Options) -> PaperEvaluation | Missing:
        say(f"Running the paper's protocol on {printable(name)}")
        evaluate = partial(self.study.evaluate, protocol="paper", **options)
        return cast(PaperEvaluation | Missing, attempt(evaluate))

    def _cross_test(self, topics: int) -> CrossTest | Missing:
        if topics > MOST_TOPICS:
            return Missing(
                f"The report leaves out the cross-test of more than {MOST_TOPICS} topics, which "
                "is slow. In Python, Study.cross_test() runs it.",
                opening="",
            )
        say("Testing across topics")
        return attempt(lambda: self.study.cross_test(**self._about()))

    def _accounts(self) -> Accounts:
        model = fitting.choose_model(self.model)
        scope = self.scope if isinstance(model, str) else model.applied_to(self.scope)
        days = fitting.usual_days(scope)
        prediction = predict_window(scope, model, days, None)
        fitted = fitting.window_model(scope, model, days)
        reliance = fitted.importances() if hasattr(fitted, "importances") else None
        return Accounts(prediction, build_directory(scope, model, prediction), reliance)

    def _spreading(self) -> Spreading:
        study, model, options = self.study, self.model, self.options
        budget = max(1, min(BUDGET, int(self.scope.observed.sum()) - 1))
        seed = study.seed(budget, model=model, **options)
        author = [seed.table["account_id"][0].as_py()]
        return Spreading(
            seed,
            attempt(lambda: study.reach(author, model=model, **options)),
            attempt(lambda: study.block(author, budget=budget, model=model, **options)),
        )
