"""One owner's folder, which holds a workspace for each of their studies."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from mvpa_core import DataError
from mvpa_study.document import Study
from mvpa_study.phrases import unused_name
from mvpa_study.records import HANDLE_PATTERN, fingerprint, new_handle
from mvpa_study.storage.files import private_folder
from mvpa_study.storage.workspace import DOCUMENT, Workspace

MOST_STUDIES = 200


class Listed(NamedTuple):
    id: str
    study: Study | None  # None if this version cannot read it
    changed: datetime


@dataclass(frozen=True)
class Owner:
    folder: Path

    @classmethod
    def of_secret(cls, root: Path, secret: str) -> "Owner":
        """The folder is named by a hash, so a look at the disk does not reveal the secret."""
        return cls(root / "owners" / fingerprint(secret))

    def has(self, study_id: str) -> bool:
        return study_id in self._ids()

    def workspace(self, study_id: str) -> Workspace:
        folder = self.folder / study_id
        if not (re.fullmatch(HANDLE_PATTERN, study_id) and (folder / DOCUMENT).exists()):
            raise DataError("This study has been deleted. Reload the page to open another.")
        return Workspace(folder)

    def latest(self) -> Workspace:
        """The study that was changed last, or a first one."""
        with FileLock(private_folder(self.folder) / "owner.lock"):
            if not self._ids():
                self.create(Study())
            return self.workspace(self._ids()[0])

    def studies(self) -> list[Listed]:
        found = []
        for study_id in self._ids():
            workspace, study = self.workspace(study_id), None
            with suppress(DataError):
                study = workspace.load()
            changed = datetime.fromtimestamp((workspace.folder / DOCUMENT).stat().st_mtime)
            found.append(Listed(study_id, study, changed))
        return found

    def create(self, study: Study) -> Workspace:
        with self.building() as workspace:
            self.finish(workspace, study)
        return workspace

    @contextmanager
    def building(self) -> Iterator[Workspace]:
        """Give a new workspace to fill. It is listed once finished, and leaves nothing if not."""
        if len(self._ids()) >= MOST_STUDIES:
            raise DataError(f"There can be at most {MOST_STUDIES} studies. Delete one first.")
        workspace = Workspace(private_folder(private_folder(self.folder) / new_handle()))
        try:
            yield workspace
        except BaseException:
            shutil.rmtree(workspace.folder, ignore_errors=True)
            raise

    def finish(self, workspace: Workspace, study: Study) -> None:
        taken = {each.study.name for each in self.studies() if each.study}
        named = study.changed(id=workspace.folder.name, name=unused_name(study.name, taken))
        workspace.edit(lambda _: named)

    def delete(self, study_id: str) -> None:
        folder = self.workspace(study_id).folder
        (folder / DOCUMENT).unlink()  # first, so that no half of a study is ever listed
        shutil.rmtree(folder, ignore_errors=True)

    def _ids(self) -> list[str]:
        """The one that was changed last comes first."""
        times = {}
        for path in self.folder.glob(f"*/{DOCUMENT}"):
            with suppress(FileNotFoundError):
                times[path.parent.name] = path.stat().st_mtime_ns
        return sorted(times, key=times.__getitem__, reverse=True)
