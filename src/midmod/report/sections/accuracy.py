"""How good the predictions are: on what happened next, and by the paper's protocol."""

from statistics import fmean
from typing import Any

import pyarrow as pa

from midmod.analysis.forward_protocol import ForwardEvaluation
from midmod.analysis.paper_protocol import HELD_OUT, PUBLISHED, RULE, WITHHELD, PaperEvaluation
from midmod.analysis.wording import MODELS, with_model_names
from midmod.charts import points
from midmod.report import published
from midmod.report.blocks import Part, Section, lacking, listing, notes_by_topic, plain_notes
from midmod.report.findings import Findings, Missing
from midmod.report.grids import Grid, grid
from midmod.runtime.clock import show

_AP = "average_precision"
_BASELINE = "past-count"


def section(findings: Findings) -> Section:
    accuracy = findings.accuracy
    if isinstance(forward := accuracy.forward, Missing):
        answer, parts = str(forward), [lacking("", forward)]
    else:
        answer, parts = _answer(forward), [_forward(forward)]
    if accuracy.forward_by_topic:
        parts.append(_by_topic(findings))
    parts.append(_as_published(findings))
    return Section("accuracy", "How good are the predictions?", answer, parts)


def _verdict(result: ForwardEvaluation) -> str:
    """Against the past repost count, by the interval of the paired gain."""
    gains = [row for row in result.gains.to_pylist() if row["over"] == _BASELINE]
    if any(gain["gain_low"] > 0 for gain in gains):
        return "better"
    return "worse" if any(gain["gain_high"] < 0 for gain in gains) else "not clearly different"


def _answer(result: ForwardEvaluation) -> str:
    verdict = _verdict(result)
    return (
        f"{verdict.capitalize()} {'from' if ' ' in verdict else 'than'} counting past reposts: "
        f"average precision {result.score(result.model):.3f} against "
        f"{result.score(_BASELINE):.3f}, where chance gives {result.positives / result.cases:.2g}."
    )


def _forward(result: ForwardEvaluation) -> Part:
    charts = result.charts()
    (_, ranking), *rest = list(result.tables().items())[:3]
    return Part(
        "",
        result.headline(),
        [charts[name] for name in ("scores", "precision_recall", "calibration")],
        [
            grid("Each model on the test window", ranking, caption=str(result.context)),
            *(grid(title, table, folded=True) for title, table in rest),
        ],
        plain_notes(result.notes),
        "Each model learned only from before a cutoff, and was scored on what came after. Average "
        "precision is 1 if every edge that diffused is ranked above all the others. A calibrated "
        "model's chances come true as often as it says.",
    )


def _by_topic(findings: Findings) -> Part:
    every = findings.accuracy.forward_by_topic
    scored = {name: one for name, one in every.items() if not isinstance(one, Missing)}
    notes = [*notes_by_topic(every), *plain_notes(findings.accuracy.notes)]
    heading = "Topic by topic"
    if not scored:
        return Part(
            heading, "No topic has enough diffusions to test on.", notes=notes, missing=True
        )
    verdicts: dict[str, list[str]] = {}
    rows, dots = [], []
    for name, result in scored.items():
        verdicts.setdefault(_verdict(result), []).append(f"“{name}”")
        cutoff = result.context and show(result.context.cutoff, result.context.timezone)
        row = {
            "topic": name,
            "cutoff": cutoff,
            "days": result.days,
            "diffused_edges": result.positives,
        }
        for scores in result.table.to_pylist():
            if (model := scores["model"]) in (result.model, "paper", _BASELINE):
                dots.append({"topic": name} | scores)
                row |= {model + end: scores[_AP + end] for end in ("", "_low", "_high")}
        rows.append(row | {"by chance": result.positives / result.cases})
    clauses = "; ".join(f"{verdict} on {listing(names)}" for verdict, names in verdicts.items())
    title = "Average precision on each topic"
    chart = points(
        with_model_names(pa.Table.from_pylist(dots)),
        "topic",
        _AP,
        low=f"{_AP}_low",
        high=f"{_AP}_high",
        group="model",
        title=title,
    )
    caption = "A topic with too few diffusions around the overall cutoff has its own."
    table = grid(title, rows, caption=caption, headers=MODELS, folded=True)
    lead = f"Against counting past reposts, the model is {clauses}."
    return Part(heading, lead, [chart], [table], notes)


def _as_published(findings: Findings) -> Part:
    heading, every = "By the paper's own protocol", findings.accuracy.paper
    scored = {name: one for name, one in every.items() if not isinstance(one, Missing)}
    if not scored:
        lead = "The data is not enough for the paper's protocol."
        return Part(heading, lead, notes=notes_by_topic(every), missing=True)
    own, withheld, rule = (
        fmean(one.f1(model, features) for one in scored.values())
        for model, features in (("paper", PUBLISHED), ("paper", WITHHELD), (RULE, PUBLISHED))
    )
    lead = (
        f"On balanced samples of {listing([f'“{name}”' for name in scored])}, the paper's model "
        f"has {'a mean ' * (len(scored) > 1)}F1 of {own:.2f}. It has {withheld:.2f} when "
        "the reposts to be predicted are withheld from its features, and the rule “the follower "
        f"has interacted with the followee” alone has {rule:.2f}."
    )
    groups = _by_event_type(findings, scored)
    grids = [_beside_the_paper(group, results) for group, results in groups.items()]
    grids += [_in_full(name, result) for name, result in scored.items()]
    dots = [
        {"model": row["model"], "f1": row[column], "source": source}
        for row in _mean_scores(list(scored.values()))
        for column, source in (("f1", "As published"), ("withheld_f1", "Labels withheld"))
    ]
    chart = points(
        with_model_names(pa.Table.from_pylist(dots)),
        "model",
        "f1",
        group="source",
        title="F1 on balanced samples of this data",
    )
    return Part(heading, lead, [chart], grids, notes_by_topic(every))


def _by_event_type(
    findings: Findings, scored: dict[str, PaperEvaluation]
) -> dict[str, list[PaperEvaluation]]:
    """What has no event type stands under its own name, which no type has."""
    groups: dict[str, list[PaperEvaluation]] = {}
    for name, result in scored.items():
        topic = findings.topics.topics.get(name)
        groups.setdefault((topic and topic.event_type) or f"“{name}”", []).append(result)
    return groups


def _mean_scores(results: list[PaperEvaluation]) -> list[dict[str, Any]]:
    """Averaged over topics, as in the paper."""
    rows = []
    for scores in zip(*(result.scores().to_pylist() for result in results), strict=True):
        model = scores[0]["model"]
        means = {
            key: fmean(one[key] for one in scores) for key in ("precision", "recall", "f1", "auc")
        }
        withheld = fmean(result.f1(model, WITHHELD) for result in results)
        rows.append({"model": model, **means, "withheld_f1": withheld})
    return rows


def _beside_the_paper(group: str, results: list[PaperEvaluation]) -> Grid:
    kinds = [group] if group in published.SCORES else list(published.SCORES)
    rows = _mean_scores(results)
    for row in rows:
        for metric in ("precision", "recall", "f1", "auc"):
            theirs = [published.SCORES[kind].get(row["model"], {}).get(metric) for kind in kinds]
            known = [value for value in theirs if value is not None]
            row[f"paper_{metric}"] = fmean(known) if known else None
    headers = {"paper_precision": "Paper: precision", "paper_recall": "Paper: recall"}
    headers |= {"paper_f1": "Paper: F1", "paper_auc": "Paper: AUC"}
    names = listing([f"“{result.trained_on}”" for result in results])
    mean = "The paper's are the means of its two event types. " * (len(kinds) > 1)
    subject = f"{group.capitalize()} topics" if len(kinds) == 1 else group
    return grid(
        f"{subject}, beside the paper's tables 3 and 4",
        rows,
        caption=f"From 10-fold cross-validation on {names}. {published.DIFFERENT_DATA} {mean}",
        headers=headers,
    )


def _in_full(name: str, result: PaperEvaluation) -> Grid:
    withheld = result.scores(WITHHELD).select(["f1", "f1_low", "f1_high"])
    table = result.scores().append_column("split_f1", result.scores(split=HELD_OUT)["f1"])
    for column in withheld.column_names:
        table = table.append_column(f"withheld_{column}", withheld[column])
    return grid(
        f"“{name}” alone, with intervals",
        table,
        caption=f"{result.positives:,} of {result.edges:,} edges diffused.",
        headers={"split_f1": "F1, 80/20 split"},
        folded=True,
    )
