"""A searchable menu of columns that stays quick however many there are."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from dash import Input, Output, State, callback, ctx, dcc
from dash.exceptions import PreventUpdate

from components.session import STUDY, StudyData, active_dataset
from mvpa_study.document import Dataset

# The menu indexes its entries in the browser, which takes seconds for thousands. Past this many,
# the server does the searching.
MOST_ENTRIES = 300


class ColumnMenu:
    """Make one when a page is imported. entries gives {value: label} whenever refresh fires."""

    def __init__(
        self,
        id: str,
        placeholder: str,
        entries: Callable[[Dataset], dict[str, str]],
        refresh: Input,
    ) -> None:
        self.id, self._placeholder = id, placeholder

        @callback(
            Output(id, "options"),
            refresh,
            Input(id, "search_value"),
            State(id, "value"),
            State(STUDY, "data"),
            prevent_initial_call=True,
        )
        def fill(_: Any, search: str | None, value: str | None, study: StudyData) -> list[Any]:
            labels = entries(active_dataset(study))
            if len(labels) > MOST_ENTRIES:
                return _matching(labels, search or "", value)
            if list(ctx.triggered_prop_ids.values()) == [id]:
                raise PreventUpdate
            return [{"label": label, "value": value} for value, label in labels.items()]

    def layout(self, value: str | None = None) -> dcc.Dropdown:
        return dcc.Dropdown(
            id=self.id,
            options=[value] if value else [],
            value=value,
            placeholder=self._placeholder,
            clearable=False,
            maxHeight=360,
            optionHeight=32,
            search_order="original",
        )


def _matching(labels: dict[str, str], search: str, chosen: str | None) -> list[dict[str, Any]]:
    words = search.casefold().split()
    found = [value for value, label in labels.items() if all(w in label.casefold() for w in words)]
    if words:  # or "met_1" would be buried under met_10 to met_19999
        found.sort(key=lambda value: len(labels[value]))
    shown = dict.fromkeys(islice(found, MOST_ENTRIES))
    if chosen in labels:  # the menu would drop a value that it does not list
        shown[chosen] = None
    options: list[dict[str, Any]] = [{"label": labels[value], "value": value} for value in shown]
    if len(found) > MOST_ENTRIES:
        rest = f"Type to search {len(found) - MOST_ENTRIES:,} more"
        options.append({"label": rest, "value": "", "disabled": True, "search": search})
    return options
