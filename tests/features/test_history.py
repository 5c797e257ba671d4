"""The forecast model's features, against plain references."""

import numpy as np
import pytest

from midmod.features.history.events import data_span
from midmod.features.history.exposures import Shown
from midmod.features.history.history import History
from midmod.features.history.ledger import Bookkeeper, Ledger, half_lives
from midmod.features.history.likeness import KINDS, Likeness
from midmod.features.history.pair_ledgers import PairEvents, PairLedger
from midmod.features.history.tokens import TextSample, Tokens
from midmod.features.history.words import ECHOES, WordIndex
from midmod.runtime.clock import DAY, HOUR, NEVER
from tests.studies import add_rows, at, follow, post, scope_of


def assert_sums_earlier_events(reading, asked, events, end=NEVER):
    """Each of ``asked`` and ``events`` is times and keys."""
    for row, (now, key) in enumerate(zip(*asked, strict=True)):
        ages = now - events[0][(events[1] == key) & (events[0] < min(now, end))]
        expected = [(0.5 ** (ages / life)).sum() for life in half_lives(80)]
        assert reading.counts[:, row] == pytest.approx(expected, rel=1e-4, abs=1e-9)
        assert reading.age[row] == ages.min(initial=NEVER)


@pytest.mark.parametrize("seed", range(3))
def test_a_ledger_equals_the_sum_over_earlier_events(seed):
    rng = np.random.default_rng(seed)
    time, slot = np.sort(rng.integers(0, 300, 400)), rng.integers(0, 25, 400)
    early, late = time < 100, time >= 100
    summing = Bookkeeper(Ledger.empty(80.0, 26))
    summing.enter(time[early], slot[early])
    keeping = Bookkeeper(summing.ledger, np.bincount(slot[late], minlength=26))
    for run in np.array_split(np.flatnonzero(late), 3):
        keeping.enter(time[run], slot[run])
    asked = rng.integers(100, 320, 200), rng.integers(-1, 28, 200)
    assert_sums_earlier_events(keeping.ledger.read(*asked, NEVER), asked, (time, slot))
    last = np.full(26, 300), np.arange(26)
    assert_sums_earlier_events(keeping.ledger.summed_up().read(*last, 300), last, (time, slot))


@pytest.mark.parametrize("seed", range(3))
def test_a_ledger_of_pairs_holds_all_events_and_shows_only_earlier_ones(seed):
    rng = np.random.default_rng(seed)
    time, (account, other) = np.sort(rng.integers(0, 300, 200)), rng.integers(0, 9, (2, 200))
    key = account * 10 + other
    events = PairEvents.of([time, account, other, np.arange(200)], 9, 200, np.zeros)
    assert np.flatnonzero(events.is_first).tolist() == sorted(np.unique(key, True)[1])
    ledger = Ledger.of(80.0, events.first_entry, events.time, np.zeros)
    history = History(80.0, False, 150, {}, {"pairs": PairLedger(events, ledger)})
    now, *pair = rng.integers(0, 320, 300), *rng.integers(0, 10, (2, 300))
    reading = history.read("pairs", now, *pair)
    assert_sums_earlier_events(reading, (now, pair[0] * 10 + pair[1]), (time, key), end=150)
    weights = np.bincount(key[time < 150], 0.5 ** ((150 - time[time < 150]) / 80))
    *heaviest, counts = history.heaviest("pairs", 5)
    assert (heaviest[0] * 10 + heaviest[1]).tolist() == sorted(np.argsort(-weights)[:5])
    assert sorted(counts) == pytest.approx(np.sort(weights)[-5:], rel=1e-5)


@pytest.fixture(scope="module")
def two_camps(tmp_path_factory):
    """Accounts a0 to a5 write of cats and follow one set of outsiders; b0 to b5, of trains."""
    posts, follows = [post("ancient", "a0", at(-5000), "hello")], []
    for camp, text in (("a", "cats purr #Cats"), ("b", "trains run #Trains")):
        for member in range(6):
            name = f"{camp}{member}"
            follows += [follow(name, f"{camp}-star{star}") for star in range(6) if star != member]
            posts += [post(f"{name}-{day}", name, at(day / 4), text) for day in range(40)]
    posts.append(post("rare", "a1", at(9, 12), "an axolotl #Gills"))
    posts.append(post("later", "a2", at(9, 20), "an axolotl"))
    study = add_rows(tmp_path_factory.mktemp("camps"), posts=posts, follows=follows)
    return scope_of(study, as_of=at(10))


def test_a_stray_old_post_does_not_stretch_the_span(two_camps):
    assert data_span(two_camps) == pytest.approx(10 * DAY, rel=0.06)


def test_likeness_finds_the_camps(two_camps):
    history = History.empty(two_camps, 10.0 * DAY).skipped_to(two_camps, two_camps.cutoff)
    likeness = Likeness.of(two_camps, history, TextSample.before(two_camps).tokens)
    find = two_camps.corpus.find_accounts
    cosines = dict(zip(KINDS, likeness.between(find("a3,a3"), find("a4,b4")), strict=True))
    for kind in ("follows", "tags", "words"):
        assert cosines[kind][0] > 0.5 > -0.5 > cosines[kind][1]
    assert not cosines["reposts"].any()
    detail = likeness.in_detail(find("a3,a3,b3"), find("a4,b4,a4"))[KINDS.index("follows")]
    # Each shares four of its five stars with the five others in its camp, of twelve accounts.
    usual = 5 * 0.8 / 12 + 0.01
    assert np.exp(detail) == pytest.approx(np.array([0.81, 0.01, 0.01]) / usual, rel=1e-4)


def test_echoes_count_a_followers_earlier_uses_of_rare_tokens(two_camps):
    sample = TextSample.before(two_camps).tokens
    followers = two_camps.corpus.find_accounts("a1,a2,b1,a1")
    now = np.array([two_camps.cutoff - 6 * HOUR])
    draft = Tokens.of_draft("Axolotl, cats")
    echoes = WordIndex.of(two_camps, sample).read(draft, now, np.array([0, 4]), followers)[1]
    echo = dict(zip(ECHOES, echoes, strict=True))
    items = (two_camps.corpus.posts.time[sample.posts] < now).sum()
    ever = (np.log((items + 1) / 2) - 4) * np.array([1, 0, 0, 1])
    assert ever[0] > 1
    assert echo.pop("wrote_words_ever") == pytest.approx(ever)
    assert echo.pop("wrote_words_lately") == pytest.approx(ever / (1 + 1 / 16) ** 2)
    assert echo.pop("wrote_words_today") == pytest.approx(ever / 4)
    assert not np.any(list(echo.values()))


def test_tokens_that_are_not_held_are_read(two_camps):
    corpus, posts = two_camps.corpus, np.arange(470, 483)
    whole, mixed = Tokens.read(corpus, posts), Tokens.read(corpus, posts[::3]).of(corpus, posts)
    assert np.array_equal(whole.offsets, mixed.offsets)
    assert np.array_equal(whole.hashes, mixed.hashes)


def test_a_draft_mentions_whatever_the_case(two_camps):
    author, *followers = two_camps.corpus.find_accounts("a0,a1,b1")
    shown = Shown.of_draft(two_camps, author, "Thanks, @B1 and @nobody", np.array(followers))
    assert shown.mentioned.tolist() == [False, True]
