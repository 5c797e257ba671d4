"""How far a post will go, and whom to seed or block: in a study, or on edges of your own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from midmod.runtime.workers import Workers
from midmod.study.base import FilePath, Options, StudyBase, check_options

if TYPE_CHECKING:
    from midmod.analysis.spread.arena import Accounts, Arena
    from midmod.analysis.spread.blocks import BlockChoice
    from midmod.analysis.spread.cascade_table import CascadeTrees
    from midmod.analysis.spread.edge_table import EdgeProbabilities
    from midmod.analysis.spread.reach import Reach
    from midmod.analysis.spread.reach_backtest import ReachBacktest
    from midmod.analysis.spread.seed_backtest import SeedBacktest
    from midmod.analysis.spread.seeds import SeedChoice


class Spread(StudyBase):
    def cascades(
        self, *, model: FilePath | None = None, **options: Unpack[Options]
    ) -> CascadeTrees:
        """For each diffusion, the account through which it most likely arrived."""
        from midmod.analysis.fitting import choose_model
        from midmod.analysis.spread.cascade_table import cascades

        return cascades(self._scope(options), choose_model(model))

    def edge_probabilities(
        self, *, model: FilePath | None = None, **options: Unpack[Options]
    ) -> EdgeProbabilities:
        """Each follower's chance of passing on one post, as ``midmod.reach`` and its like read."""
        from midmod.analysis.fitting import choose_model
        from midmod.analysis.spread.edge_table import edge_probabilities

        return edge_probabilities(self._scope(options), choose_model(model))

    def reach(
        self,
        from_accounts: Accounts | None = None,
        *,
        text: str | None = None,
        post: str | None = None,
        hours: float | None = None,
        runs: int | None = None,
        model: FilePath | None = None,
        **options: Unpack[Options],
    ) -> Reach:
        """How far a post will go: by hour, with intervals, and each account's chance.

        It is a usual post by ``from_accounts``, their draft ``text``, or a real ``post`` as it
        stood at the cutoff. ``hours`` counts from the cutoff, and by default has no end.
        """
        from midmod.analysis.spread import reach
        from midmod.analysis.spread.arena import Origin

        origin = Origin.of(from_accounts, text, post)
        return reach.reach(self._arena(model, options), origin, hours, runs)

    def seed(
        self,
        budget: int,
        *,
        objective: Literal["reposts", "exposed"] = "reposts",
        candidates: Accounts | None = None,
        exclude: Accounts = (),
        hours: float | None = None,
        runs: int | None = None,
        model: FilePath | None = None,
        **options: Unpack[Options],
    ) -> SeedChoice:
        """The accounts whose post would draw the most reposts, or be seen most, within ``hours``.

        By default, the candidates are the accounts that have been posting lately.
        """
        from midmod.analysis.spread import seeds

        aim = seeds.Aim.of(budget, objective, candidates, exclude, hours)
        return seeds.seed(self._arena(model, options), aim, runs)

    def block(
        self,
        from_accounts: Accounts | None = None,
        *,
        budget: int,
        text: str | None = None,
        post: str | None = None,
        protect: Accounts = (),
        after_hours: float = 0,
        runs: int | None = None,
        model: FilePath | None = None,
        **options: Unpack[Options],
    ) -> BlockChoice:
        """The accounts whose removal, ``after_hours`` from the cutoff, prevents the most reposts.

        What spreads is given as for ``reach``.
        """
        from midmod.analysis.spread import blocks
        from midmod.analysis.spread.arena import Origin

        plan = blocks.Plan.of(Origin.of(from_accounts, text, post), budget, protect, after_hours)
        return blocks.block(self._arena(model, options), plan, runs)

    def backtest_reach(
        self,
        *,
        days: float | None = None,
        runs: int = 256,
        model: FilePath | None = None,
        **options: Unpack[Options],
    ) -> ReachBacktest:
        """Simulate the real posts of the ``days`` after the cutoff, and compare.

        Without ``as_of``, it cuts off after 75% of the diffusions.
        """
        from midmod.analysis.fitting import choose_model
        from midmod.analysis.forward_protocol import usual_cutoff, window_days
        from midmod.analysis.spread.reach_backtest import backtest_reach

        scope = self._scope(options)
        if options.get("as_of") is None:
            scope = scope.at(usual_cutoff(scope))
        return backtest_reach(scope, choose_model(model), window_days(scope, days, "--days"), runs)

    def backtest_seeds(
        self,
        budget: int = 5,
        *,
        cutoffs: int = 6,
        days: float | None = None,
        candidates: Accounts | None = None,
        exclude: Accounts = (),
        model: FilePath | None = None,
        **options: Unpack[Options],
    ) -> SeedBacktest:
        """Choose seeds at cutoffs ``days`` apart, and count what their real posts then drew.

        ``as_of`` is the first cutoff. Without it, the last window ends with the data.
        """
        from midmod.analysis.fitting import choose_model
        from midmod.analysis.spread.seed_backtest import backtest_seeds
        from midmod.analysis.spread.seeds import Aim

        return backtest_seeds(
            self._scope(options),
            choose_model(model),
            Aim.of(budget, "reposts", candidates, exclude, None),
            cutoffs,
            days,
            chosen_cutoff=options.get("as_of") is not None,
        )

    def _arena(self, model: FilePath | None, options: Options) -> Arena:
        from midmod.analysis.fitting import choose_model
        from midmod.analysis.spread.study_arena import StudyArena

        return StudyArena(self._scope(options), choose_model(model))


class RunOptions(TypedDict, total=False):
    """As for a ``Study``."""

    random_state: int
    jobs: int
    memory: str | int
    scheduler: str | None


def reach(
    edges: Any, from_accounts: Accounts, *, runs: int | None = None, **options: Unpack[RunOptions]
) -> Reach:
    """As ``Study.reach``, with your own probabilities per post. ``edges`` is one of:

    - a path or a data frame, with ``followee_id``, ``follower_id`` and ``probability``;
    - a NetworkX graph whose edges run from followee to follower and have a ``probability``;
    - a SciPy or NumPy matrix with a row for each followee. The ids are the rows' numbers.

    A table or graph may add ``later_probability``, for posts that the followee only reposted.
    """
    from midmod.analysis.spread import reach
    from midmod.analysis.spread.arena import Origin

    origin = Origin.of(from_accounts, None, None)
    return reach.reach(_given(edges, options), origin, None, runs)


def seed(
    edges: Any,
    budget: int,
    *,
    objective: Literal["reposts", "exposed"] = "reposts",
    candidates: Accounts | None = None,
    exclude: Accounts = (),
    runs: int | None = None,
    **options: Unpack[RunOptions],
) -> SeedChoice:
    """As ``Study.seed``, on ``edges`` as for ``reach``."""
    from midmod.analysis.spread import seeds

    aim = seeds.Aim.of(budget, objective, candidates, exclude, None)
    return seeds.seed(_given(edges, options), aim, runs)


def block(
    edges: Any,
    from_accounts: Accounts,
    budget: int,
    *,
    protect: Accounts = (),
    runs: int | None = None,
    **options: Unpack[RunOptions],
) -> BlockChoice:
    """As ``Study.block``, on ``edges`` as for ``reach``."""
    from midmod.analysis.spread import blocks
    from midmod.analysis.spread.arena import Origin

    plan = blocks.Plan.of(Origin.of(from_accounts, None, None), budget, protect, 0)
    return blocks.block(_given(edges, options), plan, runs)


def _given(edges: Any, options: RunOptions) -> Arena:
    from midmod.analysis.spread.given_arena import GivenArena

    if unknown := set(options) - set(RunOptions.__annotations__):
        raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}")
    check_options({"random_state": options.get("random_state")})
    workers = Workers.of(options.get("jobs"), options.get("memory"), options.get("scheduler"))
    return GivenArena(edges, workers, options.get("random_state", 0))
