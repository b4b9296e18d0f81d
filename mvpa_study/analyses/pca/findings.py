"""The panels of a PCA, in reading order."""

from collections.abc import Iterable

import numpy as np

from mvpa_study.analyses import method_text
from mvpa_study.analyses.pca.compute import PCAResult
from mvpa_study.analyses.pca.views import BAR_KINDS, LOADING_KINDS, NO_COLOUR
from mvpa_study.panels import (
    Chart,
    Findings,
    Headline,
    Menu,
    Panel,
    View,
    number_column,
    text_column,
)
from mvpa_study.phrases import counted, listed, number, percent


def pca_findings(result: PCAResult) -> Findings:
    fit, prepared, settings = result.fit, result.prepared, result.settings
    variables = [prepared.variables[index] for index in prepared.predictors]
    names = [f"PC{index + 1}" for index in range(len(fit.explained))]
    adjusted = bool(settings.covariates) or prepared.is_net
    whole = "the variance that adjustment leaves" if adjusted else "the variance"
    leading = np.argsort(-np.abs(fit.standardized_loadings[:, 0]), kind="stable")[:3]
    closest = listed(
        f"{variables[i]} ({number(fit.standardized_loadings[i, 0], '.2f')})" for i in leading
    )
    summary = [
        prepared.sample.sentence,
        f"PC1 holds {percent(fit.explained[0])} of {whole} in {len(variables):,} variables, and "
        f"correlates most with {closest}.",
    ]
    if len(names) < min(settings.n_components, len(variables)):
        summary.append(f"The data have only {counted(len(names), 'component')}.")
    group_of, covariates = settings.group_of, [each.in_words for each in settings.covariates]
    return Findings(
        title="Principal components",
        headlines=(
            Headline(value=f"{prepared.sample.n_used:,}", label="rows analysed"),
            *(
                Headline(value=percent(share), label=f"of {whole} is in {name}")
                for name, share in zip(names[:3], fit.explained, strict=False)
            ),
        ),
        summary=tuple(summary),
        cautions=(*prepared.sample.cautions, *prepared.notes),
        methods=(
            f"Principal component analysis was applied to {method_text.predictors_text(settings)}"
            + f", after projecting out {listed(covariates, 40)}" * bool(covariates)
            + ".",
            method_text.sample_text(
                prepared.sample,
                standardize=settings.standardize,
                keeps_net_scale=adjusted and not settings.rescale_net,
            ),
        ),
        settings=tuple(settings.in_words()),
        panels=(_scree_panel(result, names, whole), *_panels(names), *prepared.sample.panels),
        arrays={
            "explained": fit.explained,
            "scores": fit.scores,
            "loadings": fit.loadings,
            "correlations": fit.standardized_loadings,
            "radii": fit.hotelling_radii(),
            "variables": np.array(variables),
            "groups": np.array([group_of[name] for name in variables]),
            "rows": prepared.sample.rows,
            "labels": np.array(result.row_labels),
        },
    )


def _scree_panel(result: PCAResult, names: list[str], whole: str) -> Panel:
    shares = 100 * result.fit.explained
    view = View(
        reading=(
            f"Each component’s share of {whole}, and their running total. Components after the "
            "bend, where the bars level off, are mostly noise."
        ),
        columns=(
            text_column("Component", names, "label"),
            number_column("Each", shares, ".1f", "value", heading="% of variance"),
            number_column("Cumulative", shares.cumsum(), ".1f", "fit", heading="% of variance"),
        ),
        chart=Chart(kind="scree", axis_title="% of variance"),
    )
    return Panel(key="scree", title="Scree plot", views=(view,))


def _panels(names: list[str]) -> list[Panel]:
    def menu(title: str, choices: Iterable[str], default: int = 0) -> Menu:
        entries = tuple(choices)
        return Menu(title=title, choices=entries, default=entries[min(default, len(entries) - 1)])

    axes = menu("Across", names), menu("Up", names, 1)
    colour = Menu(title="Colour by", choices=(NO_COLOUR,), default=NO_COLOUR, columns=True)
    planes = [
        Panel(key="scores", title="Scores", menus=(*axes, colour), personal=True),
        Panel(key="loadings", title="Loadings", menus=(*axes, menu("As", LOADING_KINDS))),
        Panel(key="biplot", title="Biplot", menus=axes, personal=True),
    ]
    counts = menu("Components", map(str, range(1, len(names) + 1)), 2)
    return [
        *(planes if len(names) > 1 else []),
        Panel(
            key="component",
            title="One component",
            menus=(menu("Component", names), menu("Show", BAR_KINDS)),
        ),
        Panel(key="variance", title="Variance by component", menus=(counts,)),
    ]
