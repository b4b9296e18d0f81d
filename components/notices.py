"""Messages to the user."""

from collections.abc import Callable
from typing import Any, Literal

import dash_bootstrap_components as dbc
from dash import html, no_update, set_props

from mvpa_core import DataError
from mvpa_study.faults import explain_fault

TOAST = "toast"
Tone = Literal["error", "caution", "info"]


def notice(content: Any, tone: Tone = "error") -> html.Div:
    role = "alert" if tone == "error" else "status"
    return html.Div(content, className=f"notice notice-{tone}", role=role)


def notice_list(texts: list[str], tone: Tone, most: int = 8) -> html.Div | None:
    if not texts:
        return None
    items = [html.Li(text) for text in texts[: most + 500]]
    more = html.Details([html.Summary(f"{len(texts) - most:,} more"), html.Ul(items[most:])])
    return notice([html.Ul(items[:most]), more if len(texts) > most else None], tone)


def or_notice(action: Callable[[], Any]) -> tuple[Any, html.Div | None]:
    """For a callback with two outputs: the action's result, or a message beside the control."""
    try:
        return action(), None
    except DataError as problem:
        return no_update, notice(str(problem))


def toast() -> dbc.Toast:
    return dbc.Toast(id=TOAST, is_open=False, dismissable=True, className="app-toast")


def show_error(error: Exception) -> None:
    """The last resort for an error in any callback: say so, and leave the page as it is."""
    message = str(error) if isinstance(error, DataError) else explain_fault(error)
    tell("That did not work", message)


def tell(header: str, message: str, *, seconds: int | None = None) -> None:
    shown = {"header": header, "children": message, "duration": seconds and 1000 * seconds}
    set_props(TOAST, {"is_open": True, **shown})
