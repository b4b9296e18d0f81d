"""The menus that show how a file was read, and let the user change each guess."""

from typing import Any

from dash import ALL, Input, State, callback, ctx, html

from components.controls import field, pressed, select
from components.session import STUDY, StudyData, edit_dataset, study_output, workspace
from mvpa_study.document import Dataset
from mvpa_study.tables.options import DECIMAL_NAMES, ENCODING_NAMES, SEPARATOR_NAMES, ReadOptions
from mvpa_study.tables.table import Outline

AUTOMATIC = "automatic choice/"  # no sheet can have a slash in its name
LISTED_ROWS = 30


def read_options(dataset: Dataset, outline: Outline | None) -> html.Div | None:
    if dataset.source.simulated:
        return None
    rows = {0: "None"} | {row: f"Row {row}" for row in range(1, LISTED_ROWS + 1)}
    menus: dict[str, dict[Any, str]] = {"separator": SEPARATOR_NAMES, "encoding": ENCODING_NAMES}
    if sheets := workspace().sheet_names(dataset.source):
        menus = {"sheet": {name: name for name in sheets}}
    menus |= {"decimal": DECIMAL_NAMES, "header_row": rows}
    if dataset.options.match_case is not None or (outline and outline.names("category")):
        menus["match_case"] = {False: "Ignored", True: "Matters"}
    if outline and outline.has_codes:
        menus["codes_are_gaps"] = {True: "Mean “missing”", False: "Are real values"}
    fields = []
    for name, choices in menus.items():
        chosen, guess = getattr(dataset.options, name), outline and getattr(outline.options, name)
        automatic = (
            f"Automatic: {choices[guess]}" if chosen is None and guess in choices else "Automatic"
        )
        if name == "codes_are_gaps":  # never guessed
            automatic = "Please choose"
        menu = select(
            {AUTOMATIC: automatic} | choices,
            AUTOMATIC if chosen is None else chosen,
            id={"read_option": name},
        )
        fields.append(field(ReadOptions.model_fields[name].title or name, menu))
    return html.Div(fields, className="read-options")


@callback(
    study_output(),
    Input({"read_option": ALL}, "value"),
    State(STUDY, "data"),
    prevent_initial_call=True,
)
def change_option(_values: list[str], study: StudyData) -> StudyData:
    name, value = pressed()["read_option"], ctx.triggered[0]["value"]
    change = {name: None if value == AUTOMATIC else value}
    return edit_dataset(
        study, lambda dataset: dataset.changed(options=dataset.options.changed(**change))
    )
