"""A pool that runs each job at once, in this process, for the command line and for tests."""

from dataclasses import dataclass

from mvpa_study.analyses.method import Report, silently
from mvpa_study.jobs.job import Job, Status


@dataclass(frozen=True)
class InlinePool:
    report: Report = silently

    def submit(self, job: Job) -> None:
        job.execute(self.report)

    def status(self, job: Job, *, patience: float = 0.0) -> Status:
        return job.status()

    def close(self) -> None:
        pass
