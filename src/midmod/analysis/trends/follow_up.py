"""When a cascade counts as finished.

It depends on how long the cascade was watched, and never on how it did. Counting a young cascade
once it had reached the size, and leaving out those that had not yet, would favour the quick ones.
"""

from dataclasses import dataclass

import numpy as np

from midmod.corpus.scope import Scope
from midmod.errors import TooLittleData
from midmod.features.cascades import Cascades
from midmod.runtime.clock import DAY, HOUR, MINUTE, show

SHARE = 0.95
_LEAST_SPANS = 4


@dataclass(frozen=True)
class FollowUp:
    length: int
    """A cascade is finished once it has been watched for so long after its prediction."""
    cut_short: bool
    """The data spans too little time to wait for ``SHARE`` of the reposts."""

    @classmethod
    def of(cls, scope: Scope, past: Cascades) -> "FollowUp":
        """The wait for most reposts of the older half of the posts, which had time to get them."""
        if not len(past):
            raise TooLittleData(
                f"no post{scope.on_subject} was reposted before "
                f"{show(scope.cutoff, scope.timezone)}. The study needs reposts together with the "
                "posts that they repeat."
            )
        older = slice((len(past) + 1) // 2)
        waits = np.repeat(-past.posted[older], past.size[older])
        waits += past.time[: len(waits)]
        needed = int(np.quantile(waits, SHARE, overwrite_input=True))
        longest = (past.end - int(past.posted[0])) // _LEAST_SPANS
        return cls(max(min(needed, longest), MINUTE), needed > longest)

    def __str__(self) -> str:
        for unit, name in ((DAY, "days"), (HOUR, "hours")):
            if self.length >= 2 * unit:
                return f"{self.length / unit:.1f} {name}"
        return f"{self.length / MINUTE:.1f} minutes"

    def note(self) -> str:
        rule = f"A cascade counts as finished {self} after its prediction"
        if self.cut_short:
            return (
                f"{rule}. The data is too short to wait longer, and cascades here grow for longer "
                "than that, so final sizes and chances are too low. Collect for longer."
            )
        return (
            f"{rule}, the time in which {SHARE:.0%} of reposts came. Younger ones are neither "
            "learned from nor scored, whatever their size."
        )
