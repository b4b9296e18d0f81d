"""The Import tab: upload a file or take the example, and check how it was read."""

from typing import Any

import dash
from dash import Input, Output, State, callback, dcc, html, no_update

from components.analysis_page import open_worked_example
from components.controls import button, icon, page_heading, pressed
from components.data_grid import MOST_GRID_COLUMNS, dataset_grid
from components.notices import notice, notice_list
from components.read_options import read_options
from components.session import (
    STUDY,
    StudyData,
    active_dataset,
    edit_study,
    read_study,
    study_output,
    workspace,
)
from components.shell import LOCATION, register_tab
from components.upload import drop_zone
from mvpa_core import DataError
from mvpa_study.analyses.pattern import PATTERN
from mvpa_study.document import Dataset
from mvpa_study.importing import with_example
from mvpa_study.phrases import quoted
from mvpa_study.tables.table import Outline

LOAD_EXAMPLE, RUN_EXAMPLE = "import-example", "import-worked-example"
REMOVE, CONFIRM = "import-remove", "import-confirm"


def layout(study: StudyData | None = None, **_query: Any) -> html.Div:
    dataset = read_study(study).active
    heading = page_heading(
        "Import", "Bring in a spreadsheet, and check that it was read as you meant it."
    )
    sources = html.Div(
        [drop_zone(compact=dataset is not None), _example_offer()], className="sources"
    )
    return html.Div(
        [heading, sources, _preview(dataset) if dataset else None],
        key=dataset.recipe if dataset else "",
    )


def _example_offer() -> html.Section:
    about = "Try 800 simulated children, with lipoproteins, adiposity and activity."
    text = [html.Strong("No file at hand?"), html.Span(about, className="hint")]
    actions = [
        button("Load the data", id=LOAD_EXAMPLE),
        button("Open the worked example", symbol="stars", id=RUN_EXAMPLE),
    ]
    parts = [html.Div(text), html.Div(actions, className="actions")]
    return html.Section(parts, className="panel example-offer")


def _preview(dataset: Dataset) -> html.Section:
    actions: list[Any] = [button("Remove", "quiet", symbol="trash", id=REMOVE)]
    try:
        outline = workspace().outline(dataset)
    except DataError as problem:
        size, body = dataset.source.file_name, [notice(str(problem)), read_options(dataset, None)]
    else:
        size = outline.size_in_words
        body = [read_options(dataset, outline), *_remarks(dataset, outline), dataset_grid(outline)]
        onward: list[Any] = ["Continue to pattern analysis", icon("arrow-right")]
        actions.append(
            dcc.Link(onward, href=dash.get_relative_path("/pattern"), className="btn btn-primary")
        )
    header = html.Header(
        [
            html.H2(dataset.name),
            html.Span(size, className="hint"),
            html.Div(actions, className="actions"),
        ]
    )
    question = f"Remove {quoted(dataset.name)}, with its groups and results? Your own file stays."
    return html.Section(
        [header, *body, dcc.ConfirmDialog(id=CONFIRM, message=question)],
        id="import-preview",
        className="panel",
    )


def _remarks(dataset: Dataset, outline: Outline) -> list[Any]:
    notes = list(outline.notes)
    if dataset.source.simulated:
        notes.append("These data are simulated. All measurements but age are on a log10 scale.")
    if len(outline.columns) > MOST_GRID_COLUMNS:
        notes.append(
            f"The preview shows the first {MOST_GRID_COLUMNS} columns. All can be analysed."
        )
    faults = [
        text for column in outline.columns for text in (column.problem, column.caution) if text
    ]
    return [notice_list(faults, "caution"), notice_list(notes, "info")]


@callback(
    study_output(),
    Output(LOCATION, "href"),
    Input(LOAD_EXAMPLE, "n_clicks"),
    Input(RUN_EXAMPLE, "n_clicks"),
    prevent_initial_call=True,
)
def use_example(_load: int, _run: int) -> tuple[StudyData, Any]:
    if pressed() == RUN_EXAMPLE:
        return open_worked_example(PATTERN), dash.get_relative_path("/pattern")
    return edit_study(lambda study: with_example(study, workspace())), no_update


@callback(Output(CONFIRM, "displayed"), Input(REMOVE, "n_clicks"), prevent_initial_call=True)
def ask_before_removing(clicks: int | None) -> bool:
    return bool(clicks)


@callback(
    study_output(),
    Input(CONFIRM, "submit_n_clicks"),
    State(STUDY, "data"),
    prevent_initial_call=True,
)
def remove_dataset(_clicks: int, study: StudyData) -> StudyData:
    pressed()
    return edit_study(lambda latest: latest.without_dataset(active_dataset(study).id))


register_tab("Import", "/", layout, section="Data", symbol="upload", order=10)
