"""Choosing what an evaluation trains on, tests on and cuts off at."""

from dataclasses import replace

from midmod.analysis import forward_protocol as forward
from midmod.analysis.fitting import FORECAST, Model
from midmod.analysis.forward_protocol import ForwardEvaluation
from midmod.analysis.paper_models import FAMILY
from midmod.analysis.paper_protocol import PaperEvaluation, evaluate_as_published
from midmod.corpus.scope import Scope, Subject
from midmod.errors import InputError, TooLittleData
from midmod.runtime.clock import show


def split_subjects(scope: Scope, test_topic: str | None) -> tuple[Scope, Scope]:
    """The scopes to train and test on. A pool of topics is trained without the test topic."""
    if test_topic is None:
        return scope, scope
    test = scope.about(test_topic)
    if not scope.subject.topics:
        raise InputError("--test-topic needs something to train on: give --topic or --type.")
    others = tuple(topic for topic in scope.subject.topics if topic not in test.subject.topics)
    if not others:
        raise InputError(
            f"{scope.subject.name} has nothing but {test_topic!r} to train on. "
            "--test-topic takes a topic that the model has not seen."
        )
    if len(others) == len(scope.subject.topics):
        return scope, test
    return replace(scope, subject=Subject(f"{scope.subject.name} but {test_topic}", others)), test


def evaluate_paper(scope: Scope, test_topic: str | None, model: Model) -> PaperEvaluation:
    if not isinstance(model, str) or model not in FAMILY:
        raise InputError(
            f"The paper protocol refits in every fold, and takes one of: {', '.join(FAMILY)}. "
            "Use --protocol forward for the forecast model or a saved one."
        )
    train, test = split_subjects(scope, test_topic)
    return train.cached(
        "paper-protocol",
        [test.subject.name, test.subject.topics, model],
        PaperEvaluation,
        lambda: evaluate_as_published(train, test, model),
    )


def evaluate_forward(
    scope: Scope,
    test_topic: str | None = None,
    model: Model = FORECAST,
    *,
    chosen_cutoff: bool,
    days: float | None = None,
    per_post: bool = False,
) -> ForwardEvaluation:
    """Unless the user chose the cutoff, it leaves a quarter of the diffusions to test on."""
    if not isinstance(model, str):
        scope = model.applied_to(scope)
        if not chosen_cutoff and model.has_seen(scope):
            scope, chosen_cutoff = scope.at(model.cutoff), True
    train, test = split_subjects(scope, test_topic)
    if not chosen_cutoff:
        cutoff = forward.usual_cutoff(test)
        train, test = train.at(cutoff), test.at(cutoff)
    train.require_posts()
    length = forward.window_days(test, days, "--next-posts" if per_post else "--days")
    evaluate = forward.evaluate_posts if per_post else forward.evaluate_windows
    try:
        return train.cached(
            "forward-protocol",
            [test.subject.name, test.subject.topics, model, length, per_post],
            ForwardEvaluation,
            lambda: evaluate(train, test, model, length),
        )
    except TooLittleData as error:
        cutoff_words = f"The cutoff was {show(test.cutoff, test.timezone)}."
        raise TooLittleData(f"{error.reason} {cutoff_words}") from None
