"""Studies of bare cascades, with no text and no graph."""

import numpy as np

from tests.studies import add_rows, at, post

CUTOFF = at(60)
ASKED = {"size": 20, "first": 4, "as_of": CUTOFF}


def cascade(name, author, day, hours):
    """A post, and a repost after each of the hours."""
    posted = 24 * day
    return [post(name, author, at(0, posted), is_repost=False)] + [
        post(f"{name}-{n}", f"{name}-fan{n}", at(0, posted + h), is_repost=True, repost_of_id=name)
        for n, h in enumerate(hours)
    ]


def planted_rows(posts=700, days=100, seed=0, later_factor=1):
    """Half of the authors draw five times the reposts at the same early pace."""
    rng, rows = np.random.default_rng(seed), []
    for number, day in enumerate(np.sort(rng.uniform(0, days, posts))):
        author, pace = rng.integers(10), rng.lognormal(0, 0.5)
        mean = pace * (6 if author % 2 else 30) * (later_factor if day > 60 else 1)
        start = np.cumsum(rng.exponential(0.1 / pace, 4))
        rest = start[-1] + rng.exponential(3, rng.poisson(mean * rng.lognormal(0, 0.3)))
        rows += cascade(f"p{number}", f"a{author}", day, [*start, *np.sort(rest)])
    return rows


def study_of(folder, rows):
    return add_rows(folder, posts=rows)


def by_post(table, column="probability"):
    return dict(zip(table["post_id"].to_pylist(), table[column].to_pylist(), strict=True))
