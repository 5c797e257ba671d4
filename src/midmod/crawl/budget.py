"""Spending no more than ``--max-cost``, whenever the crawl is killed.

The most that a request could cost is written to the disk before it is sent, and what it did not
cost is given back once the response is read. Amounts are thousandths of a US dollar.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from midmod.crawl.faults import BudgetSpent
from midmod.crawl.journal import Journal

DOLLAR = 1000
_SHARE_AT_RISK = 0.2
"""Of the limit, the most that requests in flight hold together. A kill forfeits it."""


@dataclass
class Order:
    items: int
    cost: int
    """The worst case, until the buyer knows better."""


class Budget:
    def __init__(self, journal: Journal, dollars: float | None) -> None:
        self._journal = journal
        self._limit = int(round((dollars or 0) * DOLLAR, 6))
        self._held = 0
        self._settled = asyncio.Event()

    @asynccontextmanager
    async def order(self, least: int, most: int, price: int) -> AsyncIterator[Order]:
        """Set money aside for as many items as it allows, from ``least`` to ``most``."""
        at_risk = int(_SHARE_AT_RISK * self._limit)
        most = max(least, min(most, at_risk // price))
        while self._held and most * price > min(self._left(), at_risk - self._held):
            self._settled.clear()
            await self._settled.wait()
        items = min(most, self._left() // price)
        if items < least:
            raise BudgetSpent("The next request could exceed --max-cost.")
        order = Order(items, items * price)
        self._journal.spend(order.cost)
        self._held += order.cost
        try:
            yield order
        finally:
            self._held -= items * price
            self._settled.set()
            self._journal.spend(order.cost - items * price)

    def _left(self) -> int:
        return self._limit - self._journal.spent()
