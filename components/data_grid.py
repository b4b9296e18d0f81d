"""Grids: the active dataset, fetched from the server as it scrolls, and tables of results."""

import math
from itertools import groupby
from typing import Any

import dash_ag_grid as dag
from dash import Input, Output, State, callback, html
from dash.exceptions import PreventUpdate

from components.session import STUDY, StudyData, active_dataset, workspace
from mvpa_study.panels import Column, View
from mvpa_study.phrases import counted, number
from mvpa_study.tables.table import ColumnInfo, Outline

DATASET_GRID = "dataset-grid"
MOST_GRID_COLUMNS = 300
BLOCK_ROWS = 100
# Up to this many cells, a plain table draws faster than a grid and shows everything at once.
MOST_PLAIN_CELLS = 450
KIND_NAMES = {"number": "Number", "category": "Category", "text": "Text", "id": "Id"}


def grid(
    columns: list[dict[str, Any]],
    *,
    height: str,
    options: dict[str, Any] | None = None,
    **props: Any,
) -> dag.AgGrid:
    """Fields must be plain words such as "c0": AG Grid reads a dot in a field as a path."""
    return dag.AgGrid(
        columnDefs=columns,
        defaultColDef={
            "resizable": True,
            "sortable": False,
            "suppressMovable": True,
            "cellDataType": False,
        },
        dashGridOptions={
            "rowHeight": 30,
            "headerHeight": 34,
            "animateRows": False,
            "tooltipShowDelay": 400,
            **(options or {}),
        },
        style={"height": height},
        className="grid",
        **props,
    )


def dataset_grid(outline: Outline) -> dag.AgGrid:
    shown = list(enumerate(outline.columns[:MOST_GRID_COLUMNS]))
    row_number = {
        "field": "row",
        "headerName": "Row",
        "width": 76,
        "pinned": "left",
        "cellClass": "muted",
    }
    columns = [
        {
            "field": f"c{index}",
            "headerName": column.name,
            "headerTooltip": f"{column.name}: {column.problem or column.summary}",
            "width": min(260, max(130, 9 * len(column.name) + 36)),
            **({"type": "rightAligned"} if column.kind == "number" else {}),
        }
        for index, column in shown
    ]
    kinds = {f"c{index}": _kind_in_words(column) for index, column in shown}
    return grid(
        [row_number, *columns],
        height=f"min(max(340px, 100vh - 350px), {30 * outline.n_rows + 84}px)",
        options={
            "pinnedTopRowData": [kinds],
            "cacheBlockSize": BLOCK_ROWS,
            "maxBlocksInCache": 10,
            "maxConcurrentDatasourceRequests": 1,
            "enableCellTextSelection": True,
        },
        id=DATASET_GRID,
        rowModelType="infinite",
    )


def _kind_in_words(column: ColumnInfo) -> str:
    gaps = f", {counted(column.n_missing, 'gap')}" if column.n_missing else ""
    return "Has a problem" if column.problem else KIND_NAMES[column.kind] + gaps


@callback(
    Output(DATASET_GRID, "getRowsResponse"),
    Input(DATASET_GRID, "getRowsRequest"),
    State(STUDY, "data"),
)
def send_rows(request: dict[str, Any] | None, data: StudyData) -> dict[str, Any]:
    if request is None:
        raise PreventUpdate
    dataset, start = active_dataset(data), max(0, int(request["startRow"]))
    cells = workspace().window(dataset, range(start, start + BLOCK_ROWS), MOST_GRID_COLUMNS)
    rows = [
        {"row": row, **{f"c{index}": _cell_text(value) for index, value in enumerate(values)}}
        for row, values in enumerate(cells.to_numpy(dtype=object).tolist(), start=start + 1)
    ]
    return {"rowData": rows, "rowCount": workspace().outline(dataset).n_rows}


def _cell_text(value: str | float, spec: str | None = ".12g") -> str:
    if isinstance(value, str):
        return value
    return "" if math.isnan(value) else number(value, spec or "")


def result_table(view: View) -> Any:
    cells = [
        [_cell_text(value, column.format) for value in column.values] for column in view.columns
    ]
    if view.n_rows * len(view.columns) <= MOST_PLAIN_CELLS:
        return _plain_table(view, list(zip(*cells, strict=True)))
    definitions: list[dict[str, Any]] = []
    for heading, members in groupby(enumerate(view.columns), key=lambda pair: pair[1].heading):
        children = [_definition(index, column) for index, column in members]
        definitions += [{"headerName": heading, "children": children}] if heading else children
    rows = [
        {f"c{index}": cell for index, cell in enumerate(row)} for row in zip(*cells, strict=True)
    ]
    height = f"{min(520, 30 * view.n_rows + 88)}px"
    return grid(definitions, height=height, rowData=rows, options={"enableCellTextSelection": True})


def _definition(index: int, column: Column) -> dict[str, Any]:
    common = {
        "field": f"c{index}",
        "headerName": column.title,
        "headerTooltip": column.full_title,
        "flex": 1,
    }
    if column.format:
        return common | {"type": "rightAligned", "minWidth": 104}
    return common | {
        "minWidth": 140,
        "pinned": "left" if column.role == "label" else None,
        "tooltipField": f"c{index}",
    }


def _plain_table(view: View, rows: list[tuple[str, ...]]) -> html.Div:
    styles = ["number" if column.format else "" for column in view.columns]
    titles = [
        html.Th(c.title, className=style, scope="col")
        for c, style in zip(view.columns, styles, strict=True)
    ]
    head = [html.Tr(titles)]
    if any(column.heading for column in view.columns):
        headings = [
            html.Th(heading, colSpan=len(list(members)), className="heading")
            if heading
            else html.Td(colSpan=len(list(members)))
            for heading, members in groupby(view.columns, key=lambda column: column.heading)
        ]
        head.insert(0, html.Tr(headings))
    body = [
        html.Tr(
            [
                html.Th(first, scope="row"),
                *(
                    html.Td(cell, className=style)
                    for cell, style in zip(rest, styles[1:], strict=True)
                ),
            ]
        )
        for first, *rest in rows
    ]
    return html.Div(
        html.Table([html.Thead(head), html.Tbody(body)]), className="result-table", tabIndex=0
    )
