"""One offline HTML file."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import jinja2
from markupsafe import Markup, escape

from midmod.analysis.display import printable
from midmod.analysis.predictors import LEVEL
from midmod.analysis.pseudonyms import CAVEAT
from midmod.report.blocks import Section
from midmod.report.findings import Findings
from midmod.report.grids import Grid, grid
from midmod.report.record import versions
from midmod.runtime.clock import show, time_zone

_COMMAND = re.compile("`(midmod [^`]+)`")


def render(findings: Findings, sections: Sequence[Section]) -> str:
    scripts = [vega_bundle(), _asset("report.js")]
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"prose": _prose, "printable": printable, "data": _data}
    return environment.from_string(_asset("report.html")).render(
        findings=findings,
        sections=sections,
        span=_span(findings),
        level=f"{LEVEL:.0%}",
        pseudonym_caveat=CAVEAT,
        record_grids=_record_grids(findings),
        policy=_policy(scripts),
        style=Markup(_asset("report.css")),
        scripts=map(Markup, scripts),
    )


@cache
def vega_bundle() -> str:
    import vl_convert

    return vl_convert.javascript_bundle()  # type: ignore[call-arg]


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _policy(scripts: list[str]) -> str:
    """Only these very scripts may run, and nothing may be fetched."""
    digests = (base64.b64encode(hashlib.sha256(one.encode()).digest()).decode() for one in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in digests)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _prose(text: str) -> Markup:
    """Escaped, with midmod's own commands set as code."""
    return Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(printable(text)))))


def _data(value: object) -> Markup:
    text = json.dumps(value, separators=(",", ":"), allow_nan=False, ensure_ascii=False)
    return Markup(text.replace("<", r"\u003c"))


def _span(findings: Findings) -> str:
    zone, overview = time_zone(findings.context.timezone), findings.overview
    days = (time.astimezone(zone) for time in (overview.first_post, overview.last_post) if time)
    return " to ".join(dict.fromkeys(f"{day.day} {day:%B %Y}" for day in days))


def _record_grids(findings: Findings) -> list[Grid]:
    context, record = findings.context, findings.record
    settings = {
        "Topic": context.topic,
        "Since": "the start" if context.since is None else show(context.since, context.timezone),
        "Cutoff": show(context.cutoff, context.timezone),
        "Diffusions": ", ".join(record.reactions),
        "Model": record.options.get("model") or "forecast",
        "Random state": record.options.get("random_state") or 0,
        "Versions": ", ".join(f"{name} {number}" for name, number in versions().items()),
    }
    inputs = [
        {"file": name, "format": source.format, "checksum": source.checksum}
        for name, source in record.inputs()
    ]
    return [
        grid(
            "Settings", [{"setting": key, "value": str(value)} for key, value in settings.items()]
        ),
        grid("Inputs", inputs, caption=f"All together: {record.checksum()}.", folded=True),
    ]
