"""The report, and the two shortcuts that end in one: ``analyze`` and ``demo``."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from midmod.errors import InputError
from midmod.readers.options import DateOrder, ReadOptions
from midmod.runtime.files import TABLE_FILES
from midmod.runtime.progress import say
from midmod.study.base import FilePath, Options, check_options
from midmod.study.importing import Importing
from midmod.study.prediction import Prediction
from midmod.study.spread import Spread
from midmod.study.timing import Timing
from midmod.study.topics import Topics, checked_keywords, checked_name
from midmod.study.trends import Trends

if TYPE_CHECKING:
    from midmod.report.summary import Report
    from midmod.synthetic import Network

_ENDINGS = (".html", ".htm", *TABLE_FILES)


class Reporting(Importing, Topics, Prediction, Timing, Trends, Spread):
    def report(
        self,
        output: FilePath | None = None,
        *,
        pseudonymise: bool = False,
        model: FilePath | None = None,
        **options: Unpack[Options],
    ) -> Report:
        """Answer every question in one offline page, by default the study's ``report.html``.

        An ``output`` that ends in .csv, .parquet or .xlsx gets the short answers, beside that page.
        ``pseudonymise`` replaces ids by a keyed hash, and leaves out handles and posts' words.
        """
        from midmod.analysis.fitting import choose_model
        from midmod.analysis.pseudonyms import CAVEAT, Pseudonyms
        from midmod.report.masking import masked
        from midmod.report.summary import PAGE_FILES, Report
        from midmod.runtime.blas import one_blas_thread
        from midmod.study.gathering import Gathering

        target = None if output is None else _checked_output(output)
        choose_model(model)
        with one_blas_thread:
            findings = Gathering(self, self._scope(options), model, options).findings(pseudonymise)
        if pseudonymise:
            findings = masked(findings, Pseudonyms.of(self._store))
        say("Writing the report")
        is_page = target is not None and target.suffix.lower() in PAGE_FILES
        page = target if target and is_page else self.folder / "report.html"
        notes = (*findings.overview.problems.values(), *[CAVEAT] * pseudonymise)
        report = Report.of(findings, page, notes)
        for path in dict.fromkeys([page, target or page]):
            report.save(path)
        return report

    def _add_synthetic(self) -> None:
        from midmod.readers.importer import import_into
        from midmod.store.manifest import Topic

        refusal = InputError(
            f"{self.folder} is a study with other data, and the demo's is synthetic. "
            "Give -o another folder."
        )
        with self._store.transaction() as manifest:
            if self._store.exists() and not manifest.synthetic:
                raise refusal
            say("Generating a synthetic network")
            network = _demo_network()
            tables = [network.posts, network.follows, network.accounts]
            import_into(manifest, self._store, tables, ReadOptions(), self._workers)
            if len(manifest.sources) > len(tables):
                raise refusal
            manifest.synthetic, manifest.timezone = True, network.timezone
            manifest.topics |= {name: Topic(tuple(words)) for name, words in network.topics.items()}


def _checked_output(output: FilePath) -> Path:
    path = Path(output).expanduser().absolute()
    if path.suffix.lower() not in _ENDINGS or path.is_dir():
        raise InputError(f"-o {output} must be a file that ends in {' or '.join(_ENDINGS)}.")
    if not path.parent.is_dir():
        raise InputError(f"-o {output}: the folder {path.parent} does not exist.")
    return path


def analyze(
    *sources: Any,
    output: FilePath,
    topics: Mapping[str, str | Sequence[str]] | None = None,
    columns: Mapping[str, str] | None = None,
    platform: str | None = None,
    assume_timezone: str = "UTC",
    date_order: DateOrder | None = None,
    encoding: str | None = None,
    timezone: str | None = None,
    since: str | date | None = None,
    as_of: str | date | None = None,
    reactions: str | Sequence[str] | None = None,
    random_state: int | None = None,
    model: FilePath | None = None,
    pseudonymise: bool = False,
    jobs: int | None = None,
    memory: str | int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Import into the study ``output``, define ``topics``, and write its ``report.html``.

    ``topics`` maps names to keywords. The rest is as for ``Study``, its ``add`` and its ``report``.
    """
    from midmod.analysis.fitting import choose_model

    study = Reporting(output, jobs=jobs, memory=memory, scheduler=scheduler)
    options = Options(since=since, as_of=as_of, reactions=reactions, random_state=random_state)
    check_options(options)
    choose_model(model)
    keywords = {checked_name(name): _words(name, words) for name, words in (topics or {}).items()}
    if study._store.exists() and study._store.manifest().synthetic:
        raise InputError(f"{output} holds the demo's synthetic data. Give -o another folder.")
    imported = study.add(
        *sources,
        columns=columns,
        platform=platform,
        timezone=timezone,
        assume_timezone=assume_timezone,
        date_order=date_order,
        encoding=encoding,
    )
    say(imported.headline())
    for name, words in keywords.items():
        study.topic(
            name, words, since=since, as_of=as_of, reactions=reactions, random_state=random_state
        )
    report = study.report(pseudonymise=pseudonymise, model=model, **options)
    return report if pseudonymise else replace(report, notes=(*imported.notes, *report.notes))


def _words(name: str, words: str | Sequence[str]) -> tuple[str, ...]:
    if not words:
        raise InputError(f"The topic {name!r} needs at least one keyword.")
    return checked_keywords(words, None, ())[0]


def demo(
    output: FilePath = "midmod-demo",
    *,
    jobs: int | None = None,
    memory: str | int | None = None,
    scheduler: str | None = None,
) -> Report:
    """``analyze`` on a generated network. ``output`` becomes a study, marked as synthetic."""
    study = Reporting(output, jobs=jobs, memory=memory, scheduler=scheduler)
    study._add_synthetic()
    return study.report()


def _demo_network() -> Network:
    """Two topics of each type, and a burst that is under way when the data ends."""
    from midmod.synthetic import Burst, Topic, generate

    storms = [Burst(day, hours=5) for day in (11.4, 30.5, 49.5, 65.4, 79.6)]
    votes = [Burst(day, hours=5) for day in (18.6, 39.4, 58.5, 73.5, 89.6)]
    return generate(
        accounts=400,
        posts=40_000,
        best_hours=(18, 19, 20),
        topics=[
            Topic("health", ("vaccine", "clinic", "nutrition"), 0.12),
            Topic("science", ("telescope", "fossil", "genome"), 0.1),
            Topic("storm", ("storm", "blackout", "evacuation"), 0.01, storms),
            Topic("election", ("ballot", "recount", "debate"), 0.01, votes),
        ],
    )
