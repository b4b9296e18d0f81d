"""The PCA tab."""

import re

from dash import Input, State, ctx

from components.analysis_page import FORM, AnalysisPage, advanced
from components.controls import button
from components.notices import tell
from components.result_actions import action_row, name_box, on_action
from components.role_editor import role_editor
from components.row_selection import row_selection
from components.session import StudyData, active_dataset, edit_recipe
from components.settings_form import settings_fields
from components.shell import register_tab
from mvpa_core import DataError
from mvpa_study.analyses.pca import PCA
from mvpa_study.jobs.finished import Finished
from mvpa_study.passing_on import principal_scores_step, with_result_step

APPEND, REPLACE, WHICH = "pca-append", "pca-replace", "pca-which"


def typed_components(text: str, most: int) -> list[int]:
    """Read a list such as "1-3, 5"."""
    spans = re.findall(r"(\d{1,3})(?:\s*(?:[-–]|to)\s*(?:pc)?(\d{1,3}))?", text, re.IGNORECASE)
    numbers = sorted({n for low, high in spans for n in range(int(low), int(high or low) + 1)})
    if not numbers or numbers[0] < 1 or numbers[-1] > most:
        raise DataError(f"Type component numbers from 1 to {most}, such as 1-3.")
    return numbers


@on_action(APPEND, [Input(APPEND, "n_clicks"), Input(REPLACE, "n_clicks")], State(WHICH, "value"))
def add_scores(study: StudyData, finished: Finished, which: str) -> StudyData:
    numbers = typed_components(which, len(finished.materials.arrays["explained"]))
    step = principal_scores_step(
        active_dataset(study), finished, numbers, replace=ctx.triggered_id == REPLACE
    )
    saved = edit_recipe(study, lambda dataset: with_result_step(dataset, finished, step))
    tell("Step added", f"{step.in_words}. Preprocess can undo it.", seconds=8)
    return saved


page = AnalysisPage(
    PCA,
    title="PCA",
    purpose="Which variables vary together, and which rows stand apart?",
    next_step="Press Run to use all numeric columns, or choose variables on the left first.",
    form=lambda settings: [
        *role_editor(settings),
        *settings_fields(FORM, settings, ["standardize"]),
        advanced(settings, ["n_components", "rescale_net"]),
    ],
    footers={
        "scree": action_row(
            APPEND,
            name_box(WHICH, "Components", "1-2"),
            button("Append scores", symbol="plus-lg", id=APPEND),
            button("Replace the variables with them", id=REPLACE),
        ),
        "scores": row_selection("scores"),
    },
)
register_tab(page.title, "/pca", page.layout, section="Explore", symbol="bullseye", order=50)
