"""The controls that give columns their roles: outcome, predictors and ordered covariates."""

from collections.abc import Callable
from typing import Any, get_args

from dash import ALL, Input, Output, State, callback, ctx, dcc, html, no_update, set_props
from dash.exceptions import PreventUpdate

from components.controls import button, pressed
from components.notices import or_notice
from components.role_rows import action_id, choice_id, named, offers, role_rows
from components.session import (
    STUDY,
    StudyData,
    active_dataset,
    edit_dataset,
    read_study,
    study_output,
    workspace,
)
from components.variable_picker import PickerRequest, VariablePicker
from mvpa_core import DataError
from mvpa_study.analyses.pattern import PATTERN, PatternSettings, roles
from mvpa_study.analyses.pattern.roles import Role
from mvpa_study.document import Dataset
from mvpa_study.records import fingerprint
from mvpa_study.tables.groups import Group
from mvpa_study.tables.table import Outline

FORM = PATTERN.kind
ROLES: tuple[Role, ...] = get_args(Role)
OUTCOME, OUTCOME_NOTE, MESSAGE = "role-outcome", "role-outcome-note", "role-message"
# Changes when the roles do, for whatever else is drawn from them.
ROLES_DRAWN = "roles-drawn"
COLUMN = "column:"
HINTS = {
    "outcome": "The measurement that you want to explain.",
    "predictors": "The variables whose pattern you want to see.",
    "covariates": "Optional. Adjusted for from the top down: confounders first, then mediators.",
}


def role_editor(settings: PatternSettings, outline: Outline) -> list[Any]:
    def heading(role: str, control: str) -> list[Any]:
        return [
            html.Label(role.capitalize(), htmlFor=control, className="role-title"),
            html.P(HINTS[role], className="hint"),
        ]

    outcome = _menu(
        OUTCOME,
        "Choose a column",
        options=outline.offered(categories=False),
        value=settings.outcome,
    )
    lists = [
        html.Div(
            [
                *heading(role, f"add-{role}"),
                html.Ol(id=f"list-{role}", className="role-list"),
                html.Div(
                    [
                        _menu(f"add-{role}", "Add a group or column", options=[]),
                        button(
                            "Pick…",
                            symbol="list-check",
                            id=action_id(FORM, "pick", role),
                            title=f"Pick several {role}",
                        ),
                    ],
                    className="role-add",
                ),
            ],
            className=f"role role-{role}",
        )
        for role in ROLES
    ]
    return [
        html.Div(
            [*heading("outcome", OUTCOME), outcome, html.Div(id=OUTCOME_NOTE)], className="role"
        ),
        *lists,
        html.Div(id=MESSAGE),
        dcc.Store(id=ROLES_DRAWN),
        PICKER.layout(),
    ]


def _menu(id: str, placeholder: str, **props: Any) -> dcc.Dropdown:
    return dcc.Dropdown(
        id=id,
        placeholder=placeholder,
        clearable=False,
        maxHeight=320,
        optionHeight=32,
        search_order="original",
        **props,
    )


def _offers(dataset: Dataset, role: Role) -> tuple[list[str], dict[str, tuple[str, Group]]]:
    settings, outline = PATTERN.settings_of(dataset), workspace().outline(dataset)
    columns = roles.candidates(settings, role, outline)
    in_use = {group.name for group in (*settings.predictors, *settings.covariates)}
    return columns, offers(dataset, outline, columns, in_use, all_others=role == "predictors")


def _add_groups(dataset: Dataset, role: str, groups: list[Group], replacing: str | None) -> Dataset:
    chosen: Role = "predictors" if role == "predictors" else "covariates"
    settings, outline = PATTERN.settings_of(dataset), workspace().outline(dataset)
    return PATTERN.with_settings(
        dataset, roles.with_groups(settings, chosen, groups, outline, replacing=replacing)
    )


PICKER = VariablePicker(FORM, _add_groups)


def _edit(
    study: StudyData, change: Callable[[PatternSettings], PatternSettings]
) -> tuple[Any, Any]:
    return or_notice(
        lambda: edit_dataset(
            study, lambda d: PATTERN.with_settings(d, change(PATTERN.settings_of(d)))
        )
    )


def _edit_outputs() -> list[Output]:
    return [study_output(), Output(MESSAGE, "children", allow_duplicate=True)]


@callback(
    Output(ROLES_DRAWN, "data"),
    Output(OUTCOME, "value"),
    Output(OUTCOME_NOTE, "children"),
    *[Output(f"list-{role}", "children") for role in ROLES],
    *[Output(f"add-{role}", "options") for role in ROLES],
    Input(STUDY, "data"),
    State(ROLES_DRAWN, "data"),
    State(OUTCOME, "value"),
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
    menus = [
        [{"label": label, "value": value} for value, (label, _) in groups_offered.items()]
        + [{"label": name, "value": COLUMN + name} for name in columns]
        for columns, groups_offered in (_offers(dataset, role) for role in ROLES)
    ]
    _, problem = or_notice(lambda: settings.outcome and outline.usable(settings.outcome))
    lists = [role_rows(FORM, getattr(settings, role), colour_of, outline) for role in ROLES]
    return (
        current,
        no_update if outcome == settings.outcome else settings.outcome,
        problem,
        *lists,
        *menus,
    )


@callback(
    *_edit_outputs(), Input(OUTCOME, "value"), State(STUDY, "data"), prevent_initial_call=True
)
def choose_outcome(name: str | None, study: StudyData) -> tuple[Any, Any]:
    if name is None or name == PATTERN.settings_of(active_dataset(study)).outcome:
        raise PreventUpdate
    return _edit(study, lambda settings: roles.with_outcome(settings, name))


def _register_adding(role: Role) -> None:
    @callback(
        *_edit_outputs(),
        Input(f"add-{role}", "value"),
        State(STUDY, "data"),
        prevent_initial_call=True,
    )
    def add(value: str | None, study: StudyData) -> tuple[Any, Any]:
        if not value:
            raise PreventUpdate

        def apply(dataset: Dataset) -> Dataset:
            if value.startswith(COLUMN):
                return _add_groups(
                    dataset, role, [Group.of_column(value.removeprefix(COLUMN))], None
                )
            offered = _offers(dataset, role)[1]
            if value not in offered:
                raise DataError("That group is no longer on offer. Choose again.")
            group = offered[value][1]
            return _add_groups(
                dataset.with_group(group) if value.startswith("suggested") else dataset,
                role,
                [group],
                None,
            )

        set_props(f"add-{role}", {"value": None})
        return or_notice(lambda: edit_dataset(study, apply))


for each_role in ROLES:
    _register_adding(each_role)


@callback(
    *_edit_outputs(),
    Output(PICKER.request, "data"),
    Input(action_id(FORM, ALL, ALL), "n_clicks"),
    State(STUDY, "data"),
    prevent_initial_call=True,
)
def act_on_group(_clicks: list[int], study: StudyData) -> tuple[Any, Any, Any]:
    action, key = pressed()["action"], pressed()["group"]
    dataset = active_dataset(study)
    settings = PATTERN.settings_of(dataset)
    group = None if action == "pick" else named((*settings.predictors, *settings.covariates), key)
    if group is None or action == "edit":
        predicts = key == "predictors" or group in settings.predictors
        role: Role = "predictors" if predicts else "covariates"
        return no_update, None, _picker_request(dataset, role, group).model_dump()
    if action == "remove":
        return *_edit(study, lambda latest: roles.without_group(latest, group.name)), no_update
    places = -1 if action == "up" else 1
    return *_edit(
        study, lambda latest: roles.with_covariate_moved(latest, group.name, places)
    ), no_update


def _picker_request(dataset: Dataset, role: Role, group: Group | None) -> PickerRequest:
    outline = workspace().outline(dataset)
    allowed = {
        *roles.candidates(PATTERN.settings_of(dataset), role, outline),
        *(group.columns if group else ()),
    }
    return PickerRequest(
        purpose=role,
        title=f"Edit {group.name}" if group else f"Add {role}",
        columns=tuple(name for name in outline.by_name if name in allowed),
        editing=group and Group(name=group.name, columns=group.columns),
    )


@callback(
    *_edit_outputs(),
    Input(choice_id(FORM, ALL, ALL), "value"),
    State(STUDY, "data"),
    prevent_initial_call=True,
)
def change_entry(_values: list[str], study: StudyData) -> tuple[Any, Any]:
    choice, value = pressed(), ctx.triggered[0]["value"]
    covariate = named(PATTERN.settings_of(active_dataset(study)).covariates, choice["group"])
    if (
        choice["choice"] not in ("entry", "n_components")
        or str(getattr(covariate, choice["choice"])) == value
    ):
        raise PreventUpdate
    return _edit(
        study,
        lambda settings: roles.with_covariate_changed(
            settings, covariate.name, **{choice["choice"]: value}
        ),
    )
