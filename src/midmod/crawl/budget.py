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


@dataclass
class Order:
    items: int
    cost: int
    """The worst case, until the buyer knows better."""


class Budget:
    def __init__(self, journal: Journal, dollars: float | None) -> None:
        self._journal = journal
        self._limit = int(round(dollars or 0, 6) * DOLLAR + 1e-6)
        self._open_orders = 0
        self._settled = asyncio.Event()

    @asynccontextmanager
    async def order(self, least: int, most: int, price: int) -> AsyncIterator[Order]:
        """Set money aside for as many items as it allows, from ``least`` to ``most``."""
        while (
            items := (self._limit - self._journal.spent()) // price
        ) < most and self._open_orders:
            self._settled.clear()
            await self._settled.wait()
        if items < least:
            raise BudgetSpent("The next request could exceed --max-cost.")
        reserved = min(items, most) * price
        order = Order(min(items, most), reserved)
        self._journal.spend(reserved)
        self._open_orders += 1
        try:
            yield order
        finally:
            self._open_orders -= 1
            self._journal.spend(order.cost - reserved)
            self._settled.set()
