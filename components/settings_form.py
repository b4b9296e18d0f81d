"""Form fields made from a settings model, so that titles, hints and limits are written once."""

from collections.abc import Callable, Iterable
from typing import Any, get_args

import dash_bootstrap_components as dbc
from dash import html

from components.controls import field, select
from components.notices import or_notice
from components.session import StudyData, edit_dataset
from mvpa_core import DataError
from mvpa_study.analyses.method import Method, Settings, SettingsT
from mvpa_study.document import Dataset


def setting_id(form: str, name: Any) -> dict[str, Any]:
    return {"form": form, "setting": name}


def edit_settings(
    method: Method[SettingsT], study: StudyData, change: Callable[[SettingsT], SettingsT]
) -> tuple[Any, Any]:
    """Change the active dataset's settings. Returns the new study, or else a message."""

    def apply(dataset: Dataset) -> Dataset:
        return method.with_settings(dataset, change(method.settings_of(dataset)))

    return or_notice(lambda: edit_dataset(study, apply))


def settings_fields(form: str, settings: Settings, names: Iterable[str]) -> list[html.Label]:
    fields = []
    for name in names:
        info, value, id = (
            type(settings).model_fields[name],
            getattr(settings, name),
            setting_id(form, name),
        )
        if isinstance(value, bool):
            control = dbc.Switch(id=id, value=value)
        elif isinstance(info.json_schema_extra, dict):
            labels: Any = info.json_schema_extra["labels"]
            control = select(labels, value, id=id)
        else:
            control = number_box(
                id, value, placeholder="Automatic" if info.default is None else f"{info.default:g}"
            )
        fields.append(field(info.title or name, control, info.description, inline=True))
    return fields


def number_box(
    id: dict[str, Any], value: float | None, placeholder: str = "Automatic"
) -> dbc.Input:
    # A text box, since a number box reports a mistyped value as empty, which means "automatic".
    text = "" if value is None else f"{value:.12g}"
    return dbc.Input(
        id=id,
        value=text,
        placeholder=placeholder,
        inputmode="decimal",
        debounce=True,
        size="sm",
        autocomplete="off",
    )


def typed_count(text: str | None, title: str) -> int | None:
    """Read a whole number, with or without thousands separators. Empty gives None."""
    first, *thousands = (text or "").replace(",", " ").replace(".", " ").split() or [""]
    if not first:
        return None
    if not (first + "".join(thousands)).isdecimal() or any(len(part) != 3 for part in thousands):
        raise DataError(f"{title}: type a whole number, or leave the box empty.")
    return int(first + "".join(thousands))


def read_fields(settings: Settings, typed: dict[str, Any]) -> dict[str, Any]:
    """Turn what the form holds into changes to the settings. An empty box means the default."""
    changes = {}
    for name, value in typed.items():
        info = type(settings).model_fields[name]
        if info.annotation is float:
            value = (value or "").strip().replace(",", ".") or None
        elif int in (info.annotation, *get_args(info.annotation)):
            value = typed_count(value, info.title or name)
        changes[name] = info.default if value is None else value
    return changes
