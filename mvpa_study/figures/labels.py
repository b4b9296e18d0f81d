"""Shortening long names for an axis, in a way that keeps different names different."""

import re
from collections import defaultdict
from collections.abc import Sequence


def short_names(names: Sequence[str], width: int) -> list[str]:
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[_without_middle(name, width)].append(name)
    short: dict[str, str] = {}
    for label, members in alike.items():
        labels = [label] if len(members) == 1 else _without_shared_words(members)
        short.update(zip(members, labels, strict=True))
    return [short[name] for name in names]


def _without_middle(name: str, width: int) -> str:
    return name if len(name) <= width else f"{name[: width - 9]}…{name[-8:]}"


def _without_shared_words(names: list[str]) -> list[str]:
    """Keep each name's first and last word, and those that set it apart."""
    split = [re.findall(r"[^ _]+[ _]*", name) for name in names]
    shared = set.intersection(*map(set, split))
    labels = [
        re.sub("…+", "…", "".join(
            "…" if word in shared and 0 < place < len(words) - 1 else word
            for place, word in enumerate(words)
        ))
        for words in split
    ]  # fmt: skip
    return labels if len(set(labels)) == len(names) else names
