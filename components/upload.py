"""The drop zone, and the route that streams its file to disk. The script is assets/upload.js."""

from urllib.parse import unquote

import dash
import flask
from dash import html

from components.controls import button, data, icon
from components.session import EDITED_STUDY, workspace
from mvpa_core import DataError
from mvpa_study.importing import import_file
from mvpa_study.reading import READERS
from mvpa_study.reading.limits import MOST_BYTES

ROUTE = "/upload"


def attach(server: flask.Flask) -> None:
    server.add_url_rule(ROUTE, view_func=_receive, methods=["POST"])


def _receive() -> flask.Response:
    # Another site cannot send a custom header, and the name stays out of access logs.
    file_name = unquote(flask.request.headers.get("X-File-Name", ""))
    try:
        study = import_file(workspace(), file_name, flask.request.stream)
    except DataError as problem:
        return flask.jsonify(error=str(problem))
    return flask.jsonify(study=study.model_dump(mode="json"))


def drop_zone(*, compact: bool) -> html.Div:
    limits = (
        f"CSV, Excel, SPSS or Stata, up to {MOST_BYTES // 10**6:,} MB, with one row per person."
    )
    invitation = html.Strong("Drop another file here" if compact else "Drop a spreadsheet here")
    cancel = button("Cancel", **data(upload="cancel"))
    progress = [html.Span("Uploading", role="status"), html.Progress(max="1"), cancel]
    return html.Div(
        [
            icon("upload"),
            html.Div([invitation, html.Span(limits, className="hint")]),
            button("Choose a file", "outline" if compact else "primary", **data(upload="choose")),
            html.Div(progress, className="upload-progress"),
            html.Div(className="notice notice-error upload-error", role="alert"),
        ],
        className="drop-zone compact" if compact else "drop-zone",
        **data(
            url=dash.get_relative_path(ROUTE),
            store=EDITED_STUDY,
            accept=",".join(READERS),
            most_bytes=str(MOST_BYTES),
        ),
    )
