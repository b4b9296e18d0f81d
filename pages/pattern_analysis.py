"""The Pattern analysis tab."""

from typing import Any

from dash import Input, Output, State, callback, html

from components.analysis_page import FORM, AnalysisPage
from components.controls import button, data, field, setting_id
from components.role_editor import ROLES_DRAWN, role_editor
from components.session import STUDY, StudyData, active_dataset
from components.settings_form import (
    number_box,
    read_fields,
    settings_fields,
    typed_count,
)
from components.shell import register_tab
from mvpa_study.analyses.pattern import PATTERN, PatternSettings
from mvpa_study.analyses.pls.settings import ValidationSettings
from mvpa_study.records import fingerprint

ADVANCED = list(ValidationSettings.model_fields)
COUNTS, COUNTS_FOLD = "pattern-counts", "pattern-counts-fold"


def form(settings: PatternSettings) -> list[Any]:
    hint = "Validation chooses the number for each model. Type one to override it, then press Run."
    return [
        *role_editor(settings),
        html.Details(
            [
                html.Summary("Number of components"),
                html.P(hint, className="hint"),
                html.Div(id=COUNTS),
            ],
            id=COUNTS_FOLD,
            className="fold",
            open=bool(settings.components),
        ),
        html.Details(
            [html.Summary("Advanced"), *settings_fields(FORM, settings, ADVANCED)],
            className="fold",
        ),
    ]


def apply_form(settings: PatternSettings, typed: dict[str, Any]) -> PatternSettings:
    counts = {
        model: typed_count(typed[key], model) if key in typed else settings.components.get(model)
        for model in settings.model_names
        for key in [fingerprint(model)]
    }
    return settings.changed(
        **read_fields(settings, typed),
        components={model: count for model, count in counts.items() if count is not None},
    )


@callback(
    Output(COUNTS, "children"),
    Input(ROLES_DRAWN, "data"),
    State(STUDY, "data"),
    prevent_initial_call=True,
)
def draw_counts(_roles: str, study: StudyData) -> list[Any]:
    settings = PATTERN.settings_of(active_dataset(study))
    return [
        field(
            model,
            number_box(setting_id(FORM, fingerprint(model)), settings.components.get(model)),
            inline=True,
        )
        for model in settings.model_names
    ]


page = AnalysisPage(
    PATTERN,
    title="Pattern analysis",
    purpose="Which of many correlated variables go with an outcome, before and after adjustment?",
    next_step="Choose an outcome and predictors on the left, add any covariates, and press Run.",
    form=form,
    apply_form=apply_form,
    footers={"validation": button("Set the number of components…", **data(reveal=COUNTS_FOLD))},
)
register_tab(
    page.title, "/pattern", page.layout, section="Model", symbol="bar-chart-steps", order=60
)
