"""The posts by which times of day are judged, and which of them are comparable."""

from dataclasses import dataclass, replace

import numpy as np

from midmod.analysis.activity import activity_of
from midmod.corpus.scope import LEAST_POSITIVES, Scope
from midmod.errors import InputError, TooLittleData
from midmod.models.lift import Comparison
from midmod.runtime.arrays import Floats, Ints
from midmod.runtime.clock import DAY, HOUR, hour_of_week, wall_clock

HORIZON = DAY
"""Every post gets this long to be passed on: one whole turn of its audience's day."""
MOST_COMPARED = 1_000_000
_ENOUGH_OF_OWN = 100
"""With fewer posts passed on, an author is judged by all that their audience passes on."""
_DAY_BEGINS = 4 * HOUR
"""So that the posts about one evening's event fall on one day."""
_STRATUM_POSTS = 10
_LONGEST_STRATUM_WEEKS = 32
_LEAST_POSTS_IN_A_WEEK = 20
_PIECE = 1 << 20


@dataclass(frozen=True)
class Outcomes:
    """Posts in order of time, and their diffusions within the horizon."""

    posts: Ints
    diffusions: Floats
    account: Ints
    hour: Ints
    day: Ints
    too_recent: int
    of_audience: bool = False
    """Whether they are other accounts' posts too, with only an author's audience counted."""

    @property
    def passed_on(self) -> int:
        return int(np.count_nonzero(self.diffusions))


def find_author(scope: Scope, author: str) -> int:
    found = scope.corpus.find_accounts([author])
    if not len(found):
        raise InputError("--author is blank. Give an account's id or handle.")
    return int(found[0])


def outcomes_for(scope: Scope, author: int | None) -> Outcomes:
    """Of the subject's posts, or of those that speak for one author's audience."""
    scope.require_posts()
    posts, diffusions = scope.originals(), scope.diffusions()
    if author is None:
        found = _outcomes(scope, posts, diffusions)
    else:
        found = _outcomes(scope, posts[scope.corpus.posts.author[posts] == author], diffusions)
        if found.passed_on < _ENOUGH_OF_OWN:
            wider = _of_audience(scope, author, posts, diffusions)
            found = wider if wider.passed_on > found.passed_on else found
    if found.passed_on < LEAST_POSITIVES:
        whom = "" if author is None else " by the author's audience"
        raise TooLittleData(
            f"only {found.passed_on} of {len(found.posts):,} posts ({scope.subject.name}) were "
            f"passed on{whom} within a day, and at least {LEAST_POSITIVES} are needed to compare "
            "times. Posts from the last day do not count, nor do repost counts without the "
            "reposts. Choose a wider topic or time, or add --reactions replies,likes."
        )
    return found


def _of_audience(scope: Scope, author: int, posts: Ints, diffusions: Ints) -> Outcomes:
    """The audience is the author's followers and whoever has passed their posts on."""
    reactions, follows = scope.corpus.reactions, scope.follows
    drawn = scope.about(None).diffusions()
    audience = np.union1d(
        follows.follower[follows.followee == author],
        reactions.actor[drawn[reactions.author[drawn] == author]],
    )
    diffusions = diffusions[np.isin(reactions.actor[diffusions], audience)]
    posts = posts[np.isin(scope.corpus.posts.author[posts], reactions.author[diffusions])]
    return replace(_outcomes(scope, posts, diffusions), of_audience=True)


def _outcomes(scope: Scope, posts: Ints, diffusions: Ints) -> Outcomes:
    every, reactions = scope.corpus.posts, scope.corpus.reactions
    end = every.time[scope.post_range().stop - 1]
    mature = int(np.searchsorted(posts, np.searchsorted(every.time, end - HORIZON, side="right")))
    posts, too_recent = posts[:mature].astype(np.int32), len(posts) - mature

    def in_time(run: slice) -> Ints:
        post = reactions.post[diffusions[run]]
        return post[(post >= 0) & (reactions.time[diffusions[run]] - every.time[post] <= HORIZON)]

    counts = scope.corpus.passes.zeros(len(every.time), np.float32)
    for post in scope.corpus.passes.in_runs(slice(0, len(diffusions)), in_time):
        np.add.at(counts, post, np.float32(1))
    counts = counts[posts]
    hour, day = np.empty(mature, np.int16), np.empty(mature, np.int32)
    for start in range(0, mature, _PIECE):
        piece = slice(start, start + _PIECE)
        times = every.time[posts[piece]]
        hour[piece] = hour_of_week(times, scope.timezone)
        day[piece] = (wall_clock(times, scope.timezone) - _DAY_BEGINS) // DAY
    return Outcomes(posts, counts, every.author[posts], hour, day - day[:1], too_recent)


def comparison_of(scope: Scope, outcomes: Outcomes) -> tuple[Comparison, bool]:
    """Like against like: the same account at about the same date, and the same kind of post.

    Also whether it is a sample.
    """
    stratum = _strata(outcomes.account, outcomes.day // 7)
    rows, sampled = _informative(stratum, outcomes.diffusions, scope.rng(1))
    outcome = outcomes.diffusions[rows].astype(float)
    if np.count_nonzero(outcome) < LEAST_POSITIVES:
        raise TooLittleData(
            f"only {np.count_nonzero(outcome)} of the posts that were passed on have another by "
            f"the same account to compare with, and at least {LEAST_POSITIVES} are needed. "
            "Import the authors' timelines, or choose a wider topic."
        )
    posts, chosen = scope.corpus.posts, outcomes.posts[rows]
    address = np.where(posts.is_reply[chosen], 2, posts.directed[chosen] == 1)
    kind = address * 2 + (posts.has_media[chosen] == 1)
    account, day = _numbered(outcomes.account[rows]), _numbered(outcomes.day[rows])
    weeks = outcomes.day[rows] // 7 if account.any() else None
    factors = [kind, _occasions(scope, posts.time[chosen], weeks), _numbered(stratum[rows])]
    hour = outcomes.hour[rows].astype(np.intp)
    return Comparison(_capped(outcome, factors[-1]), hour, day, account, factors), sampled


def _capped(outcome: Floats, stratum: Ints) -> Floats:
    """A viral post counts as a very good one for its account, or its hour would win."""
    others = np.bincount(stratum)[stratum] - 1
    for _ in range(3):  # One viral post raises the cap of the next, until it is capped itself.
        usual = (np.bincount(stratum, outcome)[stratum] - outcome) / others
        outcome = np.minimum(outcome, 2 + 4 * usual)
    return outcome


def _strata(account: Ints, week: Ints) -> Ints:
    """Each account's time in runs of whole weeks, as short as leaves several posts in each."""
    posts = np.bincount(account)
    first, last = np.full(len(posts), week.max()), np.zeros(len(posts), week.dtype)
    np.minimum.at(first, account, week)
    np.maximum.at(last, account, week)
    span = np.maximum(last - first + 1, 0)
    length = np.ceil(_STRATUM_POSTS * span / np.maximum(posts, 1))
    length = np.clip(length, 1, _LONGEST_STRATUM_WEEKS).astype(np.int32)
    runs = -(-span // length)
    starts = (np.cumsum(runs) - runs).astype(np.int32)
    strata: Ints = starts[account] + (week - first[account]) // length[account]
    return strata


def _informative(stratum: Ints, outcome: Floats, rng: np.random.Generator) -> tuple[Ints, bool]:
    """The posts of the strata that have something to compare, or of a sample of those strata."""
    sizes, passed_on = np.bincount(stratum), np.unique(stratum[outcome > 0])
    useful = rng.permutation(passed_on[sizes[passed_on] > 1])
    fits = np.cumsum(sizes[useful]) - sizes[useful] < MOST_COMPARED
    kept = np.zeros(len(sizes), bool)
    kept[useful[fits]] = True
    return np.flatnonzero(kept[stratum]), not fits.all()


def _occasions(scope: Scope, times: Ints, weeks: Ints | None) -> Ints:
    """Each burst, and outside them each week with enough posts to show a level of its own."""
    occasion = np.zeros(len(times), np.intp)
    if weeks is not None:
        busy = np.bincount(weeks)[weeks] >= _LEAST_POSTS_IN_A_WEEK
        occasion[busy] = weeks[busy] + 1
    # Without reposts, so that a post's own success cannot put it in a burst.
    for number, burst in enumerate(activity_of(scope, reposts=False).bursts, start=1):
        occasion[slice(*np.searchsorted(times, [burst.start, burst.end]))] = -number
    return _numbered(occasion)


def _numbered(labels: Ints) -> Ints:
    labels = labels - labels.min()
    numbers: Ints = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
    return numbers
