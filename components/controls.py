"""Small controls that look the same everywhere."""

from collections.abc import Mapping
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, ctx, dcc, get_relative_path, html
from dash.exceptions import PreventUpdate


def icon(name: str) -> html.Span:
    return html.Span(className=f"icon icon-{name}")


def button(
    text: str, look: str = "outline", *, symbol: str | None = None, **props: Any
) -> html.Button:
    """look is "primary", "outline" or "quiet"."""
    children: Any = [icon(symbol), text] if symbol else text
    return html.Button(children, className=f"btn btn-{look}", type="button", **props)


def icon_button(symbol: str, label: str, **props: Any) -> html.Button:
    props["aria-label"] = label
    return html.Button(className=f"icon-button icon-{symbol}", title=label, type="button", **props)


def select(choices: Mapping[Any, str], value: Any, **props: Any) -> dbc.Select:
    """Values come back from the browser as text."""
    options = [{"label": label, "value": str(choice)} for choice, label in choices.items()]
    return dbc.Select(options=options, value=str(value), size="sm", **props)


def field(label: str, control: Any, hint: str | None = None, *, inline: bool = False) -> html.Label:
    parts = [html.Span(label, className="field-name"), control]
    if hint:
        parts.append(html.Span(hint, className="hint"))
    return html.Label(parts, className="field field-inline" if inline else "field")


def setting_id(form: Any, name: Any, control: Any = "plain", of: Any = "") -> dict[str, Any]:
    """The id of a control whose value a form reads. The last two tell callbacks what it offers."""
    return {"form": form, "setting": name, "control": control, "of": of}


def every_setting(form: Any) -> dict[str, Any]:
    return setting_id(form, ALL, ALL, ALL)


def menu(symbol: str, label: str, items: list[Any]) -> html.Details:
    opener = html.Summary([icon(symbol), label], className="btn btn-quiet")
    return html.Details([opener, html.Div(items, className="menu-body")], className="menu")


def tab_link(text: Any, path: str, look: str = "primary") -> dcc.Link:
    return dcc.Link(text, href=get_relative_path(path), className=f"btn btn-{look}")


def data(**attributes: str) -> dict[str, Any]:
    """Return data-* attributes, which the scripts in assets look for."""
    return {f"data-{name.replace('_', '-')}": value for name, value in attributes.items()}


def pressed() -> Any:
    """Return the id of the button that was pressed. Dash also calls back when one is just drawn."""
    if len(ctx.triggered) != 1 or not ctx.triggered[0]["value"]:
        raise PreventUpdate
    return ctx.triggered_id


def page_heading(title: str, purpose: str) -> html.Header:
    return html.Header([html.H1(title), html.P(purpose)], className="page-heading")


def empty_state(symbol: str, title: str, text: str, *actions: Any) -> html.Div:
    parts = [
        icon(symbol),
        html.H2(title),
        html.P(text),
        html.Div(list(actions), className="actions"),
    ]
    return html.Div(parts, className="empty-state")
