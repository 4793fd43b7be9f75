"""A job of the daemon's."""

import json
import math
from time import monotonic
from typing import Any

from ._library import Handle, checked, int64
from .answers import Answer, Trial
from .errors import Error, WaitTimeoutError

# Python runs signal handlers only between calls into C, so this is how late Ctrl-C may be.
_SLICE_SECONDS = 0.2


class JobError(Error):
    """A job was cancelled, or found no correct config for some problem."""

    def __init__(self, message: str, job: "Job", state: str, answers: list[Answer]) -> None:
        super().__init__(message)
        self.job = job
        self.state = state
        self.answers = answers
        """Of the problems that did get a winner."""


class Job:
    """Get one from `submit()` or `Client.job()`. It goes on after Python exits."""

    def __init__(self, handle: Handle, number: int) -> None:
        self._handle = handle
        self.id = int64(number, "a job's id")

    def __repr__(self) -> str:
        return f"<hone.Job {self.id}>"

    def wait(self, timeout: float | None = None) -> list[Answer]:
        """Returns the winners, in the problems' order. A timeout, in seconds, or Ctrl-C leaves the job running."""
        outcome = self._outcome(monotonic() + (math.inf if timeout is None else timeout))
        answers = [Answer._from_json(result) for result in outcome["results"] if result["config"] is not None]
        if outcome["state"] == "done":
            return answers
        raise JobError(self._explain(outcome), self, outcome["state"], answers)

    def _explain(self, outcome: Any) -> str:
        if outcome["state"] == "cancelled":
            return f"job {self.id} was cancelled"
        summary = f"job {self.id} failed: {outcome['message']}"
        unsolved = next((result["shape"] for result in outcome["results"] if result["config"] is None), None)
        trial = next((trial for trial in self.trials() if trial.shape == unsolved and trial.message), None)
        return f"{summary}\n{trial.config}: {trial.status}: {trial.message}" if trial else summary

    def _outcome(self, deadline: float) -> Any:
        while True:
            seconds = min(_SLICE_SECONDS, max(0.0, deadline - monotonic()))
            try:
                return json.loads(checked("hone_wait", self._handle, self.id, seconds))
            except WaitTimeoutError:
                if monotonic() >= deadline:
                    raise WaitTimeoutError(f"job {self.id} has not ended yet") from None

    def cancel(self) -> None:
        """Returns once the job has stopped. Its trials are kept."""
        checked("hone_cancel", self._handle, self.id)

    def trials(self) -> list[Trial]:
        """The configs tried so far, in order."""
        return [Trial._from_json(trial) for trial in self._handle.call("trials", {"job": self.id})["trials"]]
