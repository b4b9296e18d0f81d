"""A whole result: its summary, the settings behind it and a card for each panel."""

from collections.abc import Mapping
from typing import Any

from dash import html

from components.controls import data
from components.notices import notice_list
from components.result_card import result_card
from components.session import workspace
from mvpa_study.panels import Findings
from mvpa_study.storage.results import load_result, load_view


def results(
    job: str, choices: Mapping[str, tuple[str, ...]], footers: Mapping[str, Any]
) -> list[Any]:
    """choices and footers go by panel key: the view to open with, and controls to put below it."""
    folder = workspace().job_folder(job)
    result = load_result(folder)
    links = [html.Button(p.title, **data(reveal=f"panel-{p.key}")) for p in result.panels]
    cards = [
        result_card(
            panel, load_view(folder, panel, choices.get(panel.key)), footer=footers.get(panel.key)
        )
        for panel in result.panels
    ]
    return [_summary(result.findings), html.Nav(links, className="jump-links"), *cards]


def _summary(findings: Findings) -> html.Section:
    tiles = [
        html.Div([html.Strong(each.value), html.Span(each.label)]) for each in findings.headlines
    ]
    (_, source), *_ = findings.settings
    terms = [part for name, text in findings.settings for part in (html.Dt(name), html.Dd(text))]
    return html.Section(
        [
            html.Header([html.H2(findings.title), html.Span(source, className="hint")]),
            html.Div(tiles, className="headlines"),
            html.Div([html.P(sentence) for sentence in findings.summary], className="summary-text"),
            notice_list(list(findings.cautions), "caution"),
            html.Details(
                [html.Summary("Data and settings behind this result"), html.Dl(terms)],
                className="fold",
            ),
        ],
        id="panel-summary",
        className="panel",
    )
