"""What the data holds, and what kind of event each topic is."""

from midmod.analysis.activity import TRENDING_SHARE
from midmod.analysis.display import format_value
from midmod.analysis.topics import TopicSummary, TopicTable
from midmod.charts import Chart, lines
from midmod.report import published
from midmod.report.blocks import Part, Section, lacking, listing, notes_by_topic, plain_notes
from midmod.report.findings import Findings, Missing
from midmod.report.grids import grid

_MOST_CURVES = 8
_FORMS = 6
_DAY_HOURS = 24


def contents(findings: Findings) -> Section:
    overview = findings.overview
    count = len(overview.problems)
    checks = {0: "The checks found nothing that would mislead.", 1: "One thing could mislead."}.get(
        count, f"{count} things could mislead."
    )
    answer = (
        f"{overview.posts:,} posts by {overview.authors:,} authors, and {overview.follows:,} "
        f"follows. {checks}"
    )
    counts = [
        row | {"what": row["what"].replace("_", " ").capitalize()}
        for row in overview.table.to_pylist()
    ]
    whole = Part(
        "",
        overview.headline(),
        [_volume(findings)] if findings.activity.posts else [],
        [grid("Counts, in the whole study", counts, folded=True)],
        explanation="A diffusion is one account passing on another's post. An edge runs from a "
        "followee to a follower. Only studied accounts, whose timelines were collected, are "
        "modelled.",
    )
    problems = Part(
        "What could mislead", "" if count else checks, notes=plain_notes(overview.notes)
    )
    return Section(
        "data", "What is in this data, and what is wrong with it?", answer, [whole, problems]
    )


def _volume(findings: Findings) -> Chart:
    hours = findings.activity.step_hours
    step = {1: "hour", _DAY_HOURS: "day", 7 * _DAY_HOURS: "week"}.get(hours, f"{hours} hours")
    return lines(
        findings.activity.curve,
        "time",
        "posts",
        title="All posts, reposts included",
        titles={"posts": f"Posts per {step}"},
        zone=findings.context.timezone,
    )


def event_types(findings: Findings) -> Section:
    key, question, table = "topics", "What kind of event is each topic?", findings.topics
    if not table.topics:
        advice = "The study has no topics. Define one with `midmod topic STUDY NAME WORD...`."
        return Section(
            key, question, "The study has no topics.", [lacking("", Missing(advice, ""))]
        )
    answer, curves = _verdicts(table), list(table.charts().values())
    notes = [*plain_notes(table.notes), *notes_by_topic(table.topics)]
    if len(curves) > _MOST_CURVES:
        notes += plain_notes([f"The charts show the first {_MOST_CURVES} topics that have posts."])
    grids = [
        grid(
            "The topics (the paper's table 1)",
            table.table,
            caption="The edges are those whose followee posted on the topic.",
        ),
        grid(
            "The paper's own topics",
            published.TABLE_1,
            caption="From the paper's Twitter collection, which is not this data. There, 40% of "
            "edges diffused in informative events and 52% in trending ones.",
            folded=True,
        ),
        grid("Keywords", [_keywords(topic) for topic in table.topics.values()], folded=True),
    ]
    explanation = (
        "An informative topic is discussed at a steady rate. A trending one has over "
        f"{TRENDING_SHARE:.0%} of its posts in bursts, far above the expected rate."
    )
    part = Part("", answer, curves[:_MOST_CURVES], grids, notes, explanation)
    return Section(key, question, answer, [part])


def _verdicts(table: TopicTable) -> str:
    names: dict[str, list[str]] = {}
    for name, topic in table.topics.items():
        kind = topic.event_type or ("too thin to classify" if topic.posts else "without posts")
        names.setdefault(kind, []).append(f"“{name}”")
    clauses = [
        f"{listing(some)} {'is' if len(some) == 1 else 'are'} {kind}"
        for kind, some in names.items()
    ]
    return "; ".join(clauses) + "."


def _keywords(topic: TopicSummary) -> dict[str, str]:
    row = {"topic": topic.name, "keywords": format_value(list(topic.words))}
    row["excluded"] = format_value(list(topic.exclude) or None)
    forms = [f"{one['form']} ({one['posts']:,})" for one in topic.forms[:_FORMS].to_pylist()]
    return row | {"what matched most": format_value(forms or None)}
