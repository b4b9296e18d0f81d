"""Blocks and outcomes, checked, coded and standardized once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mvpa_core.checks import DataError, Floats, Mask, constant_columns
from mvpa_core.named_columns import (
    RANK_TOLERANCE,
    Variable,
    code_columns,
    column_names,
    dependent_columns,
    listing,
    read_columns,
    read_numbers,
    require_same_rows,
)
from mvpa_core.scaling import centre, ratio

MultiblockMethod: TypeAlias = Literal["redundancy", "pls"]
Blocks: TypeAlias = Sequence[ArrayLike] | Mapping[str, ArrayLike]

FEWEST_ROWS = 6
HIGH_INFLATION = 10


@dataclass(frozen=True)
class BlockLayout:
    """What the axes of the results stand for. A categorical variable may span several columns."""

    blocks: tuple[str, ...]
    variables_by_block: tuple[tuple[Variable, ...], ...]
    outcomes: tuple[str, ...]

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(variable for block in self.variables_by_block for variable in block)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return column_names(self.variables)

    @cached_property
    def block_sizes(self) -> tuple[int, ...]:
        return tuple(len(column_names(block)) for block in self.variables_by_block)

    @cached_property
    def block_of_column(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self.blocks)), self.block_sizes)

    @cached_property
    def variable_of_column(self) -> NDArray[np.intp]:
        widths = [len(variable.columns) for variable in self.variables]
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def spans(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(np.cumsum([0, *self.block_sizes]).tolist())]

    def sum_by_block(self, values: Floats) -> Floats:
        """Add up the last axis, from columns to blocks."""
        return np.add.reduceat(values, [span.start for span in self.spans], axis=-1)

    def code(self, blocks: Blocks) -> Floats:
        """Code new rows of the same blocks, in the same order, as (n_samples, n_columns)."""
        tables = list(_named(blocks).values())
        if len(tables) != len(self.blocks):
            raise DataError(
                f"The model has {len(self.blocks)} blocks, and the new data have {len(tables)}."
            )
        parts = list(map(code_columns, tables, self.variables_by_block, self.blocks))
        require_same_rows(parts)
        return np.hstack(parts)

    def without(self, variable: int) -> "BlockLayout":
        leaving = self.variables[variable]
        kept = {
            name: tuple(member for member in block if member is not leaving)
            for name, block in zip(self.blocks, self.variables_by_block, strict=True)
        }
        kept = {name: block for name, block in kept.items() if block}
        return BlockLayout(tuple(kept), tuple(kept.values()), self.outcomes)


@dataclass(frozen=True)
class MultiblockData:
    """X and Y have mean 0 and variance 1 (divisor n). A constant column is zeros, with sd 0."""

    method: MultiblockMethod
    layout: BlockLayout
    X: Floats
    x_mean: Floats
    x_sd: Floats
    Y: Floats
    y_mean: Floats
    y_sd: Floats
    logged: Mask

    @cached_property
    def squares(self) -> Floats:
        return self.X**2

    @cached_property
    def cross_products(self) -> Floats:
        return self.X.T @ self.X

    @property
    def n_varying_columns(self) -> int:
        return int(np.count_nonzero(self.x_sd))

    @property
    def n_varying_blocks(self) -> int:
        return int(np.count_nonzero(self.layout.sum_by_block(self.x_sd)))

    @property
    def most_components(self) -> int:
        return min(self.n_varying_columns, len(self.X) - 1)

    def without(self, variable: int) -> "MultiblockData":
        kept = self.layout.variable_of_column != variable
        return replace(
            self,
            layout=self.layout.without(variable),
            X=self.X[:, kept],
            x_mean=self.x_mean[kept],
            x_sd=self.x_sd[kept],
        )

    def notes(self) -> list[str]:
        """Say what the user should know about the columns."""
        names, notes = np.array(self.layout.columns), []
        if not self.x_sd.all():
            notes.append(f"Left out for having one value only: {listing(names[self.x_sd == 0])}.")
        if self.n_varying_columns >= len(self.X):
            notes.append(
                f"The {self.n_varying_columns} columns are too many for {len(self.X)} rows to "
                "tell apart, so related columns share their coefficients."
            )
        elif (dependent := dependent_columns(self.X)[1]).size:
            notes.append(
                f"{listing(names[dependent])} are exact combinations of each other, "
                "so they share their coefficients."
            )
        notes += [
            f"Block “{name}” has {rank} independent columns for {len(self.X)} rows, so chance "
            "alone inflates its importance. Compare with multiblock PLS."
            for name, rank in self.inverted_ranks.items()
            if rank >= len(self.X) / 10
        ]
        notes += [
            f"The columns of block “{name}” are nearly collinear, so their coefficients are "
            "unstable and their VIP is inflated. Multiblock PLS ranks such variables better."
            for name, span in zip(self.layout.blocks, self.layout.spans, strict=True)
            if self.method == "redundancy" and _most_inflation(self.X[:, span]) > HIGH_INFLATION
        ]
        return notes

    @cached_property
    def inverted_ranks(self) -> dict[str, int]:
        """The rank of each block that the method inverts."""
        if self.method == "pls":
            return {}
        blocks = zip(self.layout.blocks, self.layout.spans, strict=True)
        return {name: dependent_columns(self.X[:, span])[0] for name, span in blocks}


def read_blocks(
    blocks: Blocks, Y: ArrayLike, method: MultiblockMethod, log_outcomes: bool | Sequence[bool]
) -> MultiblockData:
    if method not in get_args(MultiblockMethod):
        raise DataError(f"The method must be “redundancy” or “pls”, not {method!r}.")
    tables = _named(blocks)
    if not tables:
        raise DataError("Give at least one block of explanatory variables.")
    parts, variables = zip(
        *(read_columns(table, f"{name} variable") for name, table in tables.items()), strict=True
    )
    outcomes, outcome_variables = read_numbers(Y, "Outcome")
    require_same_rows([*parts, outcomes])
    if len(outcomes) < FEWEST_ROWS:
        raise DataError(f"There are {len(outcomes)} rows, and at least {FEWEST_ROWS} are needed.")
    layout = BlockLayout(tuple(tables), variables, column_names(outcome_variables))
    logged = _take_logarithms(outcomes, layout.outcomes, log_outcomes)
    if (constant := constant_columns(outcomes)).any():
        raise DataError(
            f"Nothing can explain {listing(np.array(layout.outcomes)[constant])}, which has the "
            "same value in every row. Remove it from the outcomes."
        )
    data = MultiblockData(
        method, layout, *_standardized(np.hstack(parts)), *_standardized(outcomes), logged
    )
    if not data.n_varying_columns:
        raise DataError("Every explanatory variable is constant. Choose some that vary.")
    for name, rank in data.inverted_ranks.items():
        if rank >= len(outcomes) / 2:
            raise DataError(
                f"Block “{name}” has {rank} independent columns for {len(outcomes)} rows, so it "
                "would seem to explain the outcomes even if it were noise. "
                "Use multiblock PLS, or make the block smaller."
            )
    return data


def _most_inflation(block: Floats) -> float:
    """The largest variance inflation factor among standardized columns."""
    inverse = np.linalg.pinv(block.T @ block / len(block), rcond=RANK_TOLERANCE, hermitian=True)
    return float(inverse.diagonal().max())


def _named(blocks: Blocks) -> dict[str, ArrayLike]:
    if isinstance(blocks, Mapping):
        return {str(name): table for name, table in blocks.items()}
    if getattr(blocks, "ndim", 0) == 2:
        raise DataError("Give the blocks as a list of tables, even if there is only one.")
    return {f"Block {number}": table for number, table in enumerate(blocks, start=1)}


def _take_logarithms(outcomes: Floats, names: Sequence[str], chosen: bool | Sequence[bool]) -> Mask:
    """Replace the chosen outcomes by their logarithms, and return which they are."""
    if np.shape(chosen) not in ((), (len(names),)):
        raise DataError(f"Say for each of the {len(names)} outcomes whether to take its logarithm.")
    logged = np.full(len(names), chosen, dtype=bool)
    if (impossible := (outcomes <= 0) & logged).any():
        row, column = np.argwhere(impossible)[0]
        raise DataError(
            f"“{names[column]}” is {outcomes[row, column]:g} in row {row + 1}, and only positive "
            "values have a logarithm. Analyse this outcome as it is, or leave such rows out."
        )
    outcomes[:, logged] = np.log(outcomes[:, logged])
    return logged


def _standardized(values: Floats) -> tuple[Floats, Floats, Floats]:
    centred = centre(values)
    sd = centred.std(axis=0)
    return ratio(centred, sd), values.mean(axis=0), sd
