"""Newick text, written without recursion."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# No underscore: outside quotes, the format reads it as a space.
_PLAIN = re.compile(r"[A-Za-z0-9.+/-]+")


def quote(name: str) -> str:
    """A name as Newick must have it to keep every character.

    >>> print(quote("PI-7"), quote("Zea mays 'B73'"))
    PI-7 'Zea mays ''B73'''
    """
    return name if _PLAIN.fullmatch(name) else "'" + name.replace("'", "''") + "'"


def format_tree(
    names: Sequence[str],
    parents: NDArray[np.int32],
    lengths: NDArray[np.float64],
    preorder: NDArray[np.int32],
) -> str:
    """One line of Newick. The first len(names) nodes are the leaves."""
    parent_of = parents.tolist()
    branches = [f":{length:.12g}" for length in lengths.tolist()]
    root, *others = preorder.tolist()
    parts, open_nodes = ["("], [root]
    for node in others:
        while open_nodes[-1] != parent_of[node]:
            parts.append(")" + branches[open_nodes.pop()])
        if parts[-1] != "(":
            parts.append(",")
        if node < len(names):
            parts.append(quote(names[node]) + branches[node])
        else:
            parts.append("(")
            open_nodes.append(node)
    parts += [")" + branches[node] for node in reversed(open_nodes[1:])]
    return "".join(parts) + ");"
