"""Following columns back through the steps that computed or renamed them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mvpa_study.fields import named_columns
from mvpa_study.steps.step import Step
from mvpa_study.steps.transforms import Normalize
from mvpa_study.tables.outline import Applied, Link, Outline


def links_of(step: Step, before: Outline, after: Outline) -> tuple[Link, ...]:
    """Say which columns a step made from others. A column changed on its own needs no link."""
    if isinstance(step, Normalize):
        mixed = tuple(step.numeric(before))
        return (Link(made=mixed, sources=mixed),)
    named = tuple(name for name in named_columns(step) if name in before.by_name)
    made = defaultdict(list)
    for column in after.columns:
        if column.name not in before.by_name:
            made[column.sources or named].append(column.name)
    return tuple(Link(made=tuple(names), sources=sources) for sources, names in made.items())


def traced_back(
    names: Iterable[str],
    steps: Sequence[Step],
    applied: Sequence[Applied],
    *,
    with_covariates: bool = False,
) -> set[str]:
    """Return the columns, as they were called before these steps, that names are made from."""
    wanted = set(names)
    for step, done in zip(reversed(steps), reversed(applied), strict=True):
        links = [link for link in done.links if not wanted.isdisjoint(link.made)]
        wanted.difference_update(*(link.made for link in links))
        wanted.update(*(link.sources for link in links))
        if with_covariates:
            wanted.update(*(covariate.columns for covariate in getattr(step, "covariates", ())))
    return wanted
