"""The controls that give columns their roles: outcome, predictors and ordered covariates."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from dash import (
    ALL,
    ClientsideFunction,
    Input,
    Output,
    State,
    callback,
    clientside_callback,
    ctx,
    dcc,
    html,
    no_update,
    set_props,
)
from dash.exceptions import PreventUpdate

from components.column_menu import ColumnMenu
from components.controls import button, pressed
from components.notices import or_notice
from components.role_rows import action_id, choice_id, named, role_rows
from components.session import (
    STUDY,
    StudyData,
    active_dataset,
    edit_dataset,
    read_study,
    study_output,
    workspace,
)
from components.settings_form import edit_settings
from components.variable_picker import PickerRequest, VariablePicker
from mvpa_core import DataError
from mvpa_study.analyses.pattern import PATTERN, PatternSettings, roles
from mvpa_study.analyses.pattern.roles import Role
from mvpa_study.document import Dataset
from mvpa_study.records import fingerprint
from mvpa_study.tables.groups import Group, groups_on_offer

FORM = PATTERN.kind
ROLES: tuple[Role, ...] = get_args(Role)
OUTCOME_NOTE, MESSAGE = "role-outcome-note", "role-message"
# Changes when the roles do, for whatever else is drawn from them.
ROLES_DRAWN = "roles-drawn"
COLUMN, SUGGESTED = "column:", "suggested:"
HINTS = {
    "outcome": "The measurement that you want to explain.",
    "predictors": "The variables whose pattern you want to see.",
    "covariates": "Optional. Adjusted for from the top down: confounders first, then mediators.",
}


def role_editor(settings: PatternSettings) -> list[Any]:
    def section(role: str, menu: ColumnMenu, *controls: Any) -> html.Div:
        title = html.Label(role.capitalize(), htmlFor=menu.id, className="role-title")
        return html.Div(
            [title, html.P(HINTS[role], className="hint"), *controls], className=f"role role-{role}"
        )

    sections = [
        section("outcome", OUTCOME, OUTCOME.layout(settings.outcome), html.Div(id=OUTCOME_NOTE))
    ]
    for role, menu in MENUS.items():
        pick = button(
            "Pick…",
            symbol="list-check",
            id=action_id(FORM, "pick", role),
            title=f"Pick several {role}",
        )
        chosen = html.Ol(id=f"list-{role}", className="role-list")
        sections.append(
            section(role, menu, chosen, html.Div([menu.layout(), pick], className="role-add"))
        )
    return [*sections, html.Div(id=MESSAGE), dcc.Store(id=ROLES_DRAWN), PICKER.layout()]


def _candidates(dataset: Dataset, role: Role) -> list[str]:
    return roles.candidates(PATTERN.settings_of(dataset), role, workspace().outline(dataset))


def _offered_groups(dataset: Dataset, role: Role) -> dict[str, tuple[str, Group]]:
    """Return the groups to list above the columns in a menu, as {value: (label, group)}."""
    settings, columns = PATTERN.settings_of(dataset), _candidates(dataset, role)
    numeric = workspace().outline(dataset).names("number")
    saved, suggested = groups_on_offer(dataset.groups, columns, numeric)
    found = {f"saved:{group.name}": (group.name, group) for group in saved}
    found |= {SUGGESTED + rule: (rule, group) for rule, group in suggested.items()}
    free = set(columns)
    if role == "predictors" and len(others := [name for name in numeric if name in free]) > 1:
        name = "Other predictors" if settings.predictors else "Predictors"
        found["others"] = ("All remaining numbers", Group(name=name, columns=tuple(others)))
    in_use = {group.name for group in (*settings.predictors, *settings.covariates)}
    return {value: offer for value, offer in found.items() if offer[1].name not in in_use}


def _menu_entries(role: Role, dataset: Dataset) -> dict[str, str]:
    groups = {
        value: f"{label} ({len(group.columns):,} columns)"
        for value, (label, group) in _offered_groups(dataset, role).items()
    }
    return groups | {COLUMN + name: name for name in _candidates(dataset, role)}


def _outcome_entries(dataset: Dataset) -> dict[str, str]:
    return {name: name for name in workspace().outline(dataset).offered("numbers")}


def _add_groups(
    dataset: Dataset, role: str, groups: list[Group], replacing: str | None = None
) -> Dataset:
    chosen: Role = "predictors" if role == "predictors" else "covariates"
    settings, outline = PATTERN.settings_of(dataset), workspace().outline(dataset)
    changed = roles.with_groups(settings, chosen, groups, outline, replacing=replacing)
    return PATTERN.with_settings(dataset, changed)


def _add_from_menu(role: Role, value: str, dataset: Dataset) -> Dataset:
    if value.startswith(COLUMN):
        return _add_groups(dataset, role, [Group.of_column(value.removeprefix(COLUMN))])
    offered = _offered_groups(dataset, role)
    if value not in offered:
        raise DataError("That group is no longer on offer. Choose again.")
    _, group = offered[value]
    saved = dataset.with_group(group) if value.startswith(SUGGESTED) else dataset
    return _add_groups(saved, role, [group])


REFRESH = Input(ROLES_DRAWN, "data")
OUTCOME = ColumnMenu("role-outcome", "Choose a column", _outcome_entries, REFRESH)
MENUS = {
    role: ColumnMenu(f"add-{role}", "Add a group or column", partial(_menu_entries, role), REFRESH)
    for role in ROLES
}
PICKER = VariablePicker(FORM, _add_groups)


def _on_edit(trigger: Input, *more_outputs: Output) -> Callable[[Callable[..., Any]], Any]:
    """Register a callback of (value, study) that returns the new study and a message."""
    message = Output(MESSAGE, "children", allow_duplicate=True)
    return callback(
        study_output(),
        message,
        *more_outputs,
        trigger,
        State(STUDY, "data"),
        prevent_initial_call=True,
    )


@callback(
    Output(ROLES_DRAWN, "data"),
    Output(OUTCOME.id, "value"),
    Output(OUTCOME_NOTE, "children"),
    *[Output(f"list-{role}", "children") for role in ROLES],
    Input(STUDY, "data"),
    State(ROLES_DRAWN, "data"),
    State(OUTCOME.id, "value"),
)
def draw_roles(study: StudyData, drawn: str | None, outcome: str | None) -> tuple[Any, ...]:
    dataset = read_study(study).active
    if dataset is None:
        raise PreventUpdate
    settings, outline = PATTERN.settings_of(dataset), workspace().outline(dataset)
    groups = (*settings.predictors, *settings.covariates, *dataset.groups)
    current = fingerprint(settings.outcome or "", str(len(settings.predictors)), *groups)
    if current == drawn:
        raise PreventUpdate
    colours, reported = settings.colours, (*settings.predictor_groups, *settings.covariates)
    colour_of = {name: colours[group.name] for group in reported for name in group.columns}
    _, problem = or_notice(lambda: settings.outcome and outline.usable(settings.outcome))
    lists = [
        role_rows(FORM, getattr(settings, role), colour_of, outline, dataset.groups)
        for role in ROLES
    ]
    return current, no_update if outcome == settings.outcome else settings.outcome, problem, *lists


clientside_callback(ClientsideFunction("shell", "keepFocus"), REFRESH, prevent_initial_call=True)


@_on_edit(Input(OUTCOME.id, "value"))
def choose_outcome(name: str | None, study: StudyData) -> tuple[Any, Any]:
    if name is None or name == PATTERN.settings_of(active_dataset(study)).outcome:
        raise PreventUpdate
    return edit_settings(
        PATTERN, study, partial(roles.with_outcome, name=name, saved=active_dataset(study).groups)
    )


def _register_adding(role: Role, menu: ColumnMenu) -> None:
    @_on_edit(Input(menu.id, "value"))
    def add(value: str | None, study: StudyData) -> tuple[Any, Any]:
        if not value:
            raise PreventUpdate
        set_props(menu.id, {"value": None})
        return or_notice(lambda: edit_dataset(study, partial(_add_from_menu, role, value)))


for role_and_menu in MENUS.items():
    _register_adding(*role_and_menu)


@_on_edit(Input(action_id(FORM, ALL, ALL), "n_clicks"), Output(PICKER.request, "data"))
def act_on_group(_clicks: list[int], study: StudyData) -> tuple[Any, Any, Any]:
    action, key = pressed()["action"], pressed()["group"]
    dataset = active_dataset(study)
    settings = PATTERN.settings_of(dataset)
    group = None if action == "pick" else named((*settings.predictors, *settings.covariates), key)
    if group is None or action == "edit":
        predicts = key == "predictors" or group in settings.predictors
        request = _picker_request(dataset, "predictors" if predicts else "covariates", group)
        return no_update, None, request.model_dump()
    changes = {
        "remove": partial(roles.without_group, name=group.name),
        "up": partial(roles.with_covariate_moved, name=group.name, places=-1),
        "down": partial(roles.with_covariate_moved, name=group.name, places=1),
    }
    return *edit_settings(PATTERN, study, changes[action]), no_update


def _picker_request(dataset: Dataset, role: Role, group: Group | None) -> PickerRequest:
    allowed = {*_candidates(dataset, role), *(group.columns if group else ())}
    return PickerRequest(
        purpose=role,
        title=f"Edit {group.name}" if group else f"Add {role}",
        columns=tuple(name for name in workspace().outline(dataset).by_name if name in allowed),
        editing=group and Group(name=group.name, columns=group.columns),
    )


@_on_edit(Input(choice_id(FORM, ALL, ALL), "value"))
def change_entry(_values: list[str], study: StudyData) -> tuple[Any, Any]:
    menu, value = pressed(), ctx.triggered[0]["value"]
    covariate = named(PATTERN.settings_of(active_dataset(study)).covariates, menu["group"])
    if str(covariate.model_dump()[menu["choice"]]) == value:
        raise PreventUpdate
    change = partial(roles.with_covariate_changed, name=covariate.name, **{menu["choice"]: value})
    return edit_settings(PATTERN, study, change)
