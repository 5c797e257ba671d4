"""What drives spread, and how the event types differ."""

from midmod.analysis.cross_test import CrossTest
from midmod.analysis.feature_ranking import TOP, FeatureRanking
from midmod.charts import bars
from midmod.features.catalogue import FEATURES, PAPER
from midmod.report import published
from midmod.report.blocks import Part, Section, grids_of, lacking, listing, plain_notes
from midmod.report.findings import Findings, Missing
from midmod.report.grids import Grid, grid

_QUESTION = "What drives spread, and how do event types differ?"
_NAMED = 2
_RELIED_ON = 10


def section(findings: Findings) -> Section:
    rankings, cross = _rankings(findings), findings.accuracy.cross_test
    parts = [part for part in (_forecast_model(findings), _paper_features(rankings)) if part]
    if not parts:
        reason = "no model could be fitted, so no feature can be ranked."
        parts = [lacking("", Missing(reason))]
    answer = parts[0].lead
    if len(parts) > 1 and set(rankings) == set(published.TABLE_5):
        answer += f" {_overlap(rankings)}"
    parts.append(
        lacking("Across topics", cross) if isinstance(cross, Missing) else _across_topics(cross)
    )
    return Section("drivers", _QUESTION, answer, parts)


def _forecast_model(findings: Findings) -> Part | None:
    if isinstance(findings.accounts, Missing) or findings.accounts.reliance is None:
        return None
    table = findings.accounts.reliance
    title = "What the forecast model relies on"
    return Part(
        "",
        f"The forecast relies most on {', then on '.join(table['feature'][:_NAMED].to_pylist())}.",
        [bars(table[:_RELIED_ON], "feature", "importance", title=title)],
        [grid(title, table, folded=True)],
        explanation="These features predict spread. That does not show that they cause it.",
    )


def _rankings(findings: Findings) -> dict[str, FeatureRanking]:
    """By event type. Without a cross-test, at most one topic had enough data, and stands alone."""
    accuracy = findings.accuracy
    if not isinstance(accuracy.cross_test, Missing) and accuracy.cross_test.rankings:
        return accuracy.cross_test.rankings
    rankings = {}
    for name, result in accuracy.paper.items():
        if not isinstance(result, Missing):
            rankings[f"“{name}”"] = result.ranking
    forward = accuracy.forward
    if not rankings and not isinstance(forward, Missing) and forward.ranking:
        rankings[f"“{forward.trained_on}”"] = forward.ranking
    return rankings


def _overlap(rankings: dict[str, FeatureRanking]) -> str:
    one, other = (set(ranking.table["feature"][:TOP].to_pylist()) for ranking in rankings.values())
    return f"Informative and trending topics share {len(one & other)} of their top {TOP} features."


def _subject(name: str) -> str:
    return f"{name} topics" if name in published.TABLE_5 else name


def _paper_features(rankings: dict[str, FeatureRanking]) -> Part | None:
    if not rankings:
        return None
    tops = {name: one.table["label"][:TOP].to_pylist() for name, one in rankings.items()}
    firsts: dict[str, list[str]] = {}
    for name, labels in tops.items():
        firsts.setdefault(labels[0], []).append(_subject(name))
    leaders = listing([f"“{label}” for {listing(names)}" for label, names in firsts.items()])
    lead = f"Of the paper's {len(PAPER)} features, the strongest is {leaders}."
    if set(tops) == set(published.TABLE_5):
        informative, trending = rankings["informative"], rankings["trending"]
        theirs = published.FOLLOWER_SHARE
        lead += (
            f" {_overlap(rankings)} The follower's own make {informative.follower_share:.0%} of "
            f"the informative list and {trending.follower_share:.0%} of the trending one; the "
            f"paper found {theirs['informative']:.0%} and {theirs['trending']:.0%}."
        )
    return Part(
        "The paper's features",
        lead,
        [one.chart(f"Top features for {_subject(name)}") for name, one in rankings.items()],
        [_table_5(rankings, tops), _glossary()],
        explanation="A random forest ranks the features. Under the paper's protocol, a repost "
        "that is being predicted also counts as an interaction and as a post on the topic, which "
        "flatters those two features.",
    )


def _table_5(rankings: dict[str, FeatureRanking], tops: dict[str, list[str]]) -> Grid:
    columns, headers = {}, {}
    for place, (name, labels) in enumerate(tops.items()):
        columns[f"own{place}"], headers[f"own{place}"] = labels, f"Here: {name}"
    for kind, names in published.TABLE_5.items():
        columns[kind], headers[kind] = [FEATURES[name].label for name in names], f"Paper: {kind}"
    rows = [
        {"rank": at + 1} | {key: labels[at] for key, labels in columns.items()} for at in range(TOP)
    ]
    stable = listing(
        [f"{one.stability:.0%} for {_subject(name)}" for name, one in rankings.items()]
    )
    caption = (
        f"Two folds have this much of their top {TOP} in common: {stable}. The paper's lists are "
        "from its own Twitter collection, not from this data."
    )
    title = f"The top {TOP} features, beside the paper's table 5"
    return grid(title, rows, caption=caption, headers=headers, folded=True)


def _glossary() -> Grid:
    features = [FEATURES[name] for name in PAPER if not name.startswith("follower_")]
    rows = [
        {
            "feature": one.label.removeprefix("Followee: ").capitalize(),
            "class": one.group,
            "meaning": one.meaning,
        }
        for one in features
    ]
    caption = (
        "Each but the last is measured for both the followee and the follower. Originals are all "
        "posts but reposts."
    )
    return grid("What each feature means", rows, caption=caption, folded=True)


def _across_topics(cross: CrossTest) -> Part:
    return Part(
        "Across topics",
        cross.headline(),
        list(cross.charts().values()),
        grids_of(cross, "Trained on one, tested on another", shown=0)[:1],
        plain_notes(cross.notes),
    )
