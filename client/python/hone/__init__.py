"""Tune compute kernels with hone, and look up the answers. The manual is docs/python.md."""

from .answers import Answer, Launch, Plan, Trial
from .client import Client, Problem, TuningOptions, look_up, submit, tune
from .errors import DeniedError, Error, InvalidError, NotFoundError, UnsupportedError, WaitTimeoutError
from .job import Job, JobError
from .kernel import Buffer, Kernel, Scalar

__all__ = [
    "Answer",
    "Buffer",
    "Client",
    "DeniedError",
    "Error",
    "InvalidError",
    "Job",
    "JobError",
    "Kernel",
    "Launch",
    "NotFoundError",
    "Plan",
    "Problem",
    "Scalar",
    "Trial",
    "TuningOptions",
    "UnsupportedError",
    "WaitTimeoutError",
    "look_up",
    "submit",
    "tune",
]
