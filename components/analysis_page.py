"""What every analysis tab shares: settings on the left, Run, progress, and results on the right."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, Generic

import dash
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
)
from dash.exceptions import PreventUpdate

from components.controls import button, data, empty_state, page_heading, pressed
from components.job_progress import PATIENCE_SECONDS, JobProgress
from components.notices import notice
from components.result_card import SHOWN_JOB, card_support, part
from components.results import results
from components.session import (
    STUDY,
    StudyData,
    active_dataset,
    edit_dataset,
    edit_study,
    pool,
    read_study,
    study_output,
    workspace,
)
from components.settings_form import edit_settings, setting_id
from mvpa_core import DataError
from mvpa_study.analyses.method import Method, SettingsT
from mvpa_study.document import Study
from mvpa_study.importing import with_example
from mvpa_study.jobs.runs import Runs, Standing


def runs_of(method: Method[Any]) -> Runs:
    return Runs(method, workspace(), pool())


def open_worked_example(method: Method[Any]) -> StudyData:
    def start(study: Study) -> Study:
        study = with_example(study, workspace())
        return study.with_dataset(runs_of(method).start(active_dataset(study)))

    return edit_study(start)


class AnalysisPage(Generic[SettingsT]):
    """Make one when a page is imported, since it registers the page's callbacks.

    form draws the settings. Its controls with a setting_id are saved as they change and once more
    on Run, through apply_form. footers go below the cards with those panel keys.
    """

    def __init__(
        self,
        method: Method[SettingsT],
        *,
        title: str,
        purpose: str,
        next_step: str,
        form: Callable[[SettingsT], list[Any]],
        apply_form: Callable[[SettingsT, dict[str, Any]], SettingsT],
        footers: Mapping[str, Any],
    ) -> None:
        self.method, self.title, self.purpose, self.next_step = method, title, purpose, next_step
        self._form, self._apply_form, self._footers = form, apply_form, footers
        self._progress = JobProgress(method.kind)
        self._register_editing()
        self._register_following()

    def id(self, name: str) -> str:
        return f"{self.method.kind}-{name}"

    def layout(self, study: StudyData | None = None, **_query: Any) -> html.Div:
        heading = page_heading(self.title, self.purpose)
        example = button("Open the worked example", symbol="stars", id=self.id("example"))
        try:
            dataset = active_dataset(read_study(study))
            workspace().outline(dataset)  # raises if the file cannot be read
        except DataError as problem:
            link = dcc.Link(
                "Go to Import", href=dash.get_relative_path("/"), className="btn btn-primary"
            )
            return html.Div(
                [
                    heading,
                    empty_state(
                        "file-earmark-spreadsheet",
                        "No data to analyse",
                        str(problem),
                        link,
                        example,
                    ),
                ]
            )
        run = button("Run", "primary", symbol="play-fill", id=self.id("run"))
        refusal = html.Div(
            id=self.id("refusal-text"), className="notice notice-error", role="alert"
        )
        settings = html.Section(
            [
                html.Div(self._form(self.method.settings_of(dataset)), className="settings-body"),
                html.Div([html.Div(id=self.id("message")), refusal, run], className="run-bar"),
                dcc.Store(id=self.id("refusal")),
            ],
            className="panel settings",
        )
        outcome = html.Div(
            [
                html.Div(
                    [self._progress.layout(), html.Div(id=self.id("state"))],
                    className="result-status",
                ),
                html.Div(
                    empty_state("bar-chart-steps", "No results yet", self.next_step, example),
                    id=self.id("empty"),
                    hidden=True,
                ),
                html.Div(id=self.id("results"), className="result-list"),
                *card_support(),
            ],
            className="results",
        )
        # The key makes React start afresh when another dataset is shown.
        return html.Div(
            [heading, html.Div([settings, outcome], className="analysis")],
            key=dataset.recipe,
        )

    def _register_editing(self) -> None:
        fields, method = setting_id(self.method.kind, ALL), self.method

        message = Output(self.id("message"), "children", allow_duplicate=True)
        form_state = [State(fields, "id"), State(STUDY, "data")]

        def save(study: StudyData, typed: dict[str, Any]) -> tuple[Any, Any]:
            return edit_settings(method, study, lambda settings: self._apply_form(settings, typed))

        @callback(
            study_output(), message, Input(fields, "value"), *form_state, prevent_initial_call=True
        )
        def save_changed(
            values: list[Any], ids: list[dict[str, str]], study: StudyData
        ) -> tuple[Any, Any]:
            # The other fields are left alone, since another tab may have changed them.
            changed = list(ctx.triggered_prop_ids.values())
            pairs = zip(ids, values, strict=True)
            return save(study, {id["setting"]: value for id, value in pairs if id in changed})

        # Apart from save_changed, since Dash drops a callback's answer when it is called again.
        @callback(
            study_output(),
            message,
            Output(self.id("refusal"), "data"),
            Input(self.id("run"), "n_clicks"),
            State(fields, "value"),
            *form_state,
            prevent_initial_call=True,
        )
        def run(
            _clicks: int, values: list[Any], ids: list[dict[str, str]], study: StudyData
        ) -> tuple[Any, Any, Any]:
            pressed()
            saved, mistyped = save(
                study, {id["setting"]: value for id, value in zip(ids, values, strict=True)}
            )
            if mistyped:
                return no_update, mistyped, None
            try:
                return edit_dataset(saved, runs_of(method).start), None, None
            except DataError as problem:
                return saved, None, {"text": str(problem), "revision": saved["revision"]}

        clientside_callback(
            ClientsideFunction("shell", "currentRefusal"),
            Output(self.id("refusal-text"), "children"),
            Input(STUDY, "data"),
            Input(self.id("refusal"), "data"),
        )

        @callback(study_output(), Input(self.id("example"), "n_clicks"), prevent_initial_call=True)
        def open_example(_clicks: int) -> StudyData:
            pressed()
            return open_worked_example(method)

        @callback(
            Input(self._progress.cancel, "n_clicks"),
            State(STUDY, "data"),
            prevent_initial_call=True,
        )
        def cancel(_clicks: int, study: StudyData) -> None:
            pressed()
            runs_of(method).cancel(active_dataset(study))

    def _register_following(self) -> None:
        progress = self._progress

        @callback(
            *[Output(*target) for target in progress.properties(None, 0)],
            Output(self.id("state"), "children"),
            Output(self.id("empty"), "hidden"),
            Output(SHOWN_JOB, "data", allow_duplicate=True),
            Input(STUDY, "data"),
            Input(progress.quick, "n_intervals"),
            Input(progress.slow, "n_intervals"),
            State(SHOWN_JOB, "data"),
            prevent_initial_call="initial_duplicate",
        )
        def follow(study: StudyData, ticks: int, _slow: int, shown: str | None) -> tuple[Any, ...]:
            dataset = read_study(study).active
            if dataset is None:
                raise PreventUpdate
            patience = PATIENCE_SECONDS if ctx.triggered_id == progress.quick else 0.0
            standing = runs_of(self.method).standing(dataset, patience=patience)
            return (
                *progress.properties(standing.latest, ticks).values(),
                None if standing.running else _state_notice(standing),
                standing.running or standing.result_job is not None,
                no_update if standing.result_job == shown else standing.result_job,
            )

        @callback(
            Output(self.id("results"), "children"),
            Input(SHOWN_JOB, "data"),
            State(part("choice", ALL, ALL), "value"),
            State(part("choice", ALL, ALL), "id"),
            prevent_initial_call=True,
        )
        def show(job: str | None, values: list[str], ids: list[dict[str, Any]]) -> Any:
            choices: dict[str, tuple[str, ...]] = defaultdict(tuple)
            for id, value in zip(ids, values, strict=True):
                choices[id["panel"]] += (value,)
            return job and html.Div(results(job, choices, self._footers), key=job, **data(job=job))


def _state_notice(standing: Standing) -> html.Div | None:
    earlier = " The results below are from an earlier run." if standing.result_job else ""
    if standing.latest and standing.latest.state == "failed" and not standing.superseded:
        return notice(standing.latest.message + earlier)
    if standing.latest and standing.latest.state == "cancelled" and not standing.superseded:
        return notice("The run was cancelled." + earlier, "caution")
    if standing.out_of_date:
        changed = "The data or settings have changed since these results. Press Run to update them."
        return notice([html.Strong("Out of date. "), changed], "caution")
    return None
