"""What blocking each account would save in sampled worlds.

Blocking an account cuts off exactly those that it dominates: its subtree in the world's dominator
tree. Trees are built by Semi-NCA (Georgiadis, Tarjan and Werneck, 2006).
"""

import numpy as np

from midmod.cascade.machine import signed
from midmod.cascade.worlds import Worlds
from midmod.runtime.arrays import Bools, Ints
from midmod.runtime.kernels import inline, kernel


class Forest:
    """The dominator trees of a batch of worlds, kept up to date as blocks come and go."""

    def __init__(self, worlds: Worlds) -> None:
        self.worlds = worlds
        self.saved = np.zeros(len(worlds.accounts), dtype=np.uint32)
        self._most_nodes = int(np.diff(worlds.roots).max())
        self._most_edges = int(np.diff(worlds.starts[worlds.roots]).max())

    def update(self, blocked: Bools, changed: int, savings: Ints) -> None:
        """Rebuild the trees that an account's change affects, and correct ``savings``.

        The roots' account, the last of ``blocked``, affects them all.
        """
        by_node = np.empty((8, self._most_nodes + 2), dtype=np.uint32)
        by_edge = np.empty((2, self._most_edges + 2), dtype=np.uint32)
        nodes = np.flatnonzero(self.worlds.accounts == changed)
        if blocked[changed]:
            nodes = nodes[self.saved[nodes] > 0]
        if changed == len(blocked) - 1:
            affected = np.arange(len(self.worlds.roots) - 1)
        else:
            affected = np.searchsorted(self.worlds.roots, nodes.astype(np.uint32), "right") - 1
        _update(self.worlds, affected, blocked, self.saved, savings, by_node, by_edge)


@kernel
def _update(
    worlds: Worlds,
    affected: Ints,
    blocked: Bools,
    saved: Ints,
    savings: Ints,
    by_node: Ints,
    by_edge: Ints,
) -> None:
    number, dominator, size = by_node[0], by_node[1], by_node[2]
    for world in affected:
        root, end = signed(worlds.roots[world]), signed(worlds.roots[world + 1])
        count = _explore(worlds, root, end, blocked, by_node, by_edge)
        _dominate(count, by_node, by_edge)
        size[0] = 0
        for visit in range(1, count + 1):
            size[visit] = 1
        for visit in range(count, 1, -1):
            size[dominator[visit]] += size[visit]
        for node in range(root + 1, end):
            subtree = size[number[node - root]]
            savings[worlds.accounts[node]] += signed(subtree) - signed(saved[node])
            saved[node] = subtree


@inline
def _explore(
    worlds: Worlds, root: int, end: int, blocked: Bools, by_node: Ints, by_edge: Ints
) -> int:
    """Number the reachable nodes from 1, depth first, and list each one's other predecessors."""
    _, accounts, starts, heads = worlds
    number, parent, first_link = by_node[0], by_node[1], by_node[3]
    next_edge, last_edge = by_node[4], by_node[5]
    tails, next_link = by_edge[0], by_edge[1]
    for node in range(end - root):
        number[node] = 0
    number[0], parent[1], first_link[1] = 1, 0, 0
    next_edge[1], last_edge[1] = starts[root], starts[root + 1]
    count, links, visit = 1, 0, np.uint32(1)
    while visit:
        edge = next_edge[visit]
        if edge == last_edge[visit]:
            visit = parent[visit]
            continue
        next_edge[visit] = edge + 1
        head = heads[edge]
        seen = number[np.uint32(head - root)]
        if seen:
            links += 1
            tails[links], next_link[links], first_link[seen] = visit, first_link[seen], links
        elif not blocked[accounts[head]]:
            count += 1
            number[np.uint32(head - root)], parent[count], first_link[count] = count, visit, 0
            visit = np.uint32(count)
            next_edge[visit], last_edge[visit] = starts[head], starts[head + 1]
    return count


@inline
def _dominate(count: int, by_node: Ints, by_edge: Ints) -> None:
    """Replace each visit's parent by its immediate dominator."""
    parent, first_link, ancestor = by_node[1], by_node[3], by_node[4]
    least, semi, path = by_node[5], by_node[6], by_node[7]
    tails, next_link = by_edge[0], by_edge[1]
    for visit in range(count, 1, -1):
        best, link = parent[visit], first_link[visit]
        while link:
            tail = tails[link]
            if tail > visit:
                depth, node = 0, tail
                while ancestor[node] > visit:
                    path[depth], node = node, ancestor[node]
                    depth += 1
                for step in range(depth - 1, -1, -1):
                    below = path[step]
                    least[below] = min(least[below], least[node])
                    ancestor[below], node = ancestor[node], below
                tail = least[tail]
            best, link = min(best, tail), next_link[link]
        semi[visit] = least[visit] = best
        ancestor[visit] = parent[visit]
    for visit in range(2, count + 1):
        above = parent[visit]
        while above > semi[visit]:
            above = parent[above]
        parent[visit] = above


@kernel
def count_cuts(worlds: Worlds, rank: Ints, cuts: Ints, by_node: Ints, held: Ints) -> None:
    """Add what each block cuts beyond those ranked before it, by lifting them from the last.

    Accounts that are not blocked have the rank ``len(cuts) - 1``, and get those still reached.
    Those of rank -1 stay blocked.
    """
    roots, accounts, starts, heads = worlds
    seen, stack = by_node[0], by_node[1]
    for world in range(len(roots) - 1):
        root = roots[world]
        if roots[world + 1] == root + 1:
            continue
        seen[root], held[len(cuts) - 1] = 1, root
        for level in range(len(cuts) - 1, -1, -1):
            stack[0], size = held[level], signed(held[level] >= 0)
            held[level] = -1
            while size:
                size -= 1
                node = stack[size]
                cuts[level] += node != root
                for head in heads[starts[node] : starts[node + 1]]:
                    if not seen[head]:
                        seen[head] = 1
                        if rank[accounts[head]] >= level:
                            stack[size] = head
                            size += 1
                        elif rank[accounts[head]] >= 0:
                            held[rank[accounts[head]]] = head
