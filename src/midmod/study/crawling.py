"""Collecting data from a platform."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from midmod.study.base import StudyBase

if TYPE_CHECKING:
    from midmod.analysis.crawl_summary import CrawlEstimate, CrawlSummary


class Crawling(StudyBase):
    def crawl(
        self,
        platform: str,
        accounts: str | Iterable[str | int] = (),
        *,
        topic: str | Iterable[str] = (),
        sample: int = 50,
        depth: int = 2,
        days: float = 30,
        max_accounts: int | None = None,
        max_follows: int | None = None,
        max_posts: int | None = None,
        max_cost: float | None = None,
        via: bool = False,
        server: str | None = None,
        random_state: int = 0,
        dry_run: bool = False,
    ) -> CrawlSummary | CrawlEstimate:
        """Collect accounts, their followers to ``depth``, and ``days`` of everyone's posts.

        It starts from ``accounts``, and from a ``sample`` of those who lately posted on ``topic``,
        which is one of the study's topics or some words. The caps default by platform.
        ``max_cost`` is the most US dollars that this study may ever spend on X. ``via`` also
        reads through whose repost each Bluesky repost came.

        The same call resumes an interrupted crawl, or adds what is new to a finished one.
        """
        from midmod.analysis.crawl_summary import estimate_crawl, summarize
        from midmod.crawl import settings as crawl_settings
        from midmod.crawl.network import Network
        from midmod.crawl.session import crawl_into

        client = crawl_settings.client_for(platform)
        caps = client.default_caps
        settings = crawl_settings.Settings(
            platform=client.platform,
            server=client.server_named(server),
            accounts=crawl_settings.account_names(client, accounts),
            words=crawl_settings.search_words(self._words_of(topic)),
            sample=sample,
            depth=depth,
            days=float(days),
            max_accounts=caps["max_accounts"] if max_accounts is None else max_accounts,
            max_follows=caps["max_follows"] if max_follows is None else max_follows,
            max_posts=caps["max_posts"] if max_posts is None else max_posts,
            via=via,
            random_state=random_state,
        )
        crawl_settings.check_max_cost(client, max_cost, dry_run=dry_run)
        if dry_run:
            return estimate_crawl(settings, max_cost)
        outcome = crawl_into(self._store, settings, max_cost, self._workers, Network())
        return summarize(outcome, settings)

    def _words_of(self, topic: str | Iterable[str]) -> Iterable[str]:
        if not isinstance(topic, str):
            return topic
        topics = self._store.manifest().topics if self._store.exists() else {}
        return topics[topic].words if topic in topics else topic.rpartition("=")[2].split(",")
