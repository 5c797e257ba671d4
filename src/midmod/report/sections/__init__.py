"""The eight questions, in order."""

from midmod.report.blocks import Section, said_once
from midmod.report.findings import Findings
from midmod.report.sections import accounts, accuracy, data, drivers, spread, timing, trend


def sections_of(findings: Findings) -> list[Section]:
    builders = (
        data.contents,
        data.event_types,
        accuracy.section,
        drivers.section,
        accounts.section,
        timing.section,
        spread.section,
        trend.section,
    )
    return said_once([build(findings) for build in builders])
