"""The validation plot and the pattern plot of validated models."""

import numpy as np
from scipy.special import fdtri

from mvpa_core import Measure
from mvpa_study.analyses.pls.measures import IN_DATA_UNITS, MEASURES
from mvpa_study.analyses.pls.settings import COST_NAMES, ValidationSettings
from mvpa_study.analyses.pls.validated import ValidatedModel
from mvpa_study.panels import Chart, Column, View, number_column, text_column


def validation_view(model: ValidatedModel, settings: ValidationSettings, unit: str) -> View:
    cost = COST_NAMES[settings.cost]
    low, inner_low, median, inner_high, high = model.error_percentiles
    return View(
        choice=(model.name,),
        reading=(
            f"{model.choice_in_words} The rule starts at the lowest median error, and steps down "
            f"while more than {settings.threshold:g} of the splits do no better than the median "
            "with one component fewer."
        ),
        columns=(
            number_column("Components", range(len(median)), ".0f", "label"),
            number_column("Median", median, ".4f", "value", heading=cost),
            number_column("2.5%", low, ".4f", "low", heading=cost),
            number_column("25%", inner_low, ".4f", "inner_low", heading=cost),
            number_column("75%", inner_high, ".4f", "inner_high", heading=cost),
            number_column("97.5%", high, ".4f", "high", heading=cost),
            number_column("Share no better", model.fractions, ".3f", "share"),
            number_column("Chosen in resamples, %", 100 * model.shares, ".1f"),
            number_column("Splits", model.splits_per_count, ",.0f"),
        ),
        chart=Chart(
            kind="validation",
            axis_title=f"{cost} ({unit})",
            reference=settings.threshold,
            highlight=min(model.fit.n_components, len(median) - 1),
        ),
    )


def pattern_view(
    models: dict[str, ValidatedModel],
    measure: Measure,
    settings: ValidationSettings,
    *,
    group_of: dict[str, str],
    colours: dict[str, str],
    choice: tuple[str, ...],
    lead: str = "",
) -> View:
    """Set models of the same predictors side by side, each under its key as a heading."""
    text, level, first = MEASURES[measure], f"{settings.confidence:g}%", next(iter(models.values()))
    columns: list[Column] = [
        text_column("Variable", first.predictors, "label"),
        text_column("Group", (group_of[name] for name in first.predictors), "group"),
    ]
    for heading, model in models.items():
        low, median, high = model.limits[measure]
        columns += [
            number_column("Median", median, text.format, "value", heading=heading),
            number_column(f"{level} low", low, text.format, "low", heading=heading),
            number_column(f"{level} high", high, text.format, "high", heading=heading),
            number_column(
                "All rows", model.fit.importance(measure), text.format, "fit", heading=heading
            ),
        ]
    sentences = [
        lead,
        text.meaning,
        "Units are standard deviations of the unadjusted variables."
        if measure in IN_DATA_UNITS and settings.standardize
        else "",
        f"The figure shows medians over the splits, with {level} limits.",
    ]
    if measure == "smc":
        cut_off = fdtri(1, len(first.fit.target.scores) - 2, settings.confidence / 100)
        sentences.append(f"Its usual cut-off, from the F distribution, is {cut_off:.2f}.")
    if any(np.isinf(model.limits[measure].median).any() for model in models.values()):
        sentences.append("Bars marked ∞ are infinite.")
    return View(
        choice=choice,
        reading=" ".join(filter(None, sentences)),
        columns=tuple(columns),
        chart=Chart(
            kind="bars",
            axis_title=text.name,
            colours=colours,
            reference=1.0 if measure == "vip" else None,
        ),
    )
