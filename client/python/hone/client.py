"""Submitting jobs and looking answers up."""

import os
from collections.abc import Iterable, Mapping, Sequence
from ctypes import c_int64, create_string_buffer
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, TypedDict, Unpack

from numpy.typing import NDArray

from ._library import Handle, checked, int64, library, text, to_json
from .answers import Answer, Value
from .errors import InvalidError
from .job import Job
from .kernel import Kernel

Shape = Mapping[str, int]
Attributes = Mapping[str, Value | Sequence[int]]


@dataclass(frozen=True)
class Problem:
    shape: Shape
    tensors: Mapping[str, str] = field(default_factory=dict)
    """Such as {"A": "fp32:column"}."""
    attributes: Attributes = field(default_factory=dict)
    weight: float = 1


class TuningOptions(TypedDict, total=False):
    """The params of the protocol's `submit`. A duration is seconds, or text such as "10m"."""

    device: str
    trials: int
    time: float | str
    strategy: str
    seed: int
    transfer: bool
    params: Mapping[str, Sequence[Value]]
    space: str
    verify: Literal["finalists", "all"]
    kernels: str
    kernel_type: str
    deterministic: bool
    timeout: float | str
    build_timeout: float | str
    remeasure: bool
    priority: int


def _problem_json(problem: Problem | Shape) -> dict[str, Any]:
    if isinstance(problem, Mapping):
        return {"shape": dict(problem)}
    if not isinstance(problem, Problem):
        raise InvalidError(f"a problem is a dict of sizes, such as {{'n': 1024}}, or a Problem; not {problem!r}")
    sections = {"shape": problem.shape, "tensors": problem.tensors, "attributes": problem.attributes}
    return {name: dict(section) for name, section in sections.items()} | {"weight": problem.weight}


class Client:
    """The store and daemon in the folder `home`, or else the `hone` command's. Threads may share one."""

    def __init__(self, home: str | os.PathLike[str] | None = None) -> None:
        self._handle = Handle(home)

    def submit(
        self, op: str | Kernel, problems: Problem | Shape | Iterable[Problem | Shape], **options: Unpack[TuningOptions]
    ) -> Job:
        """Queues a job for one problem or many, starting the daemon if none runs."""
        many = isinstance(problems, Iterable) and not isinstance(problems, Mapping)
        listed: Any = problems if many else [problems]
        request: dict[str, Any] = {**options, "problems": [_problem_json(problem) for problem in listed]}
        if isinstance(op, Kernel):
            sizes = {name for problem in request["problems"] for name in problem["shape"]}
            request["operations"] = [op._document(sizes, self._upload)]
        else:
            request["op"] = op
        return self.job(checked("hone_submit", self._handle, to_json(request)))

    def tune(
        self, op: str | Kernel, problem: Problem | Shape | None = None, **options: Unpack[TuningOptions]
    ) -> Answer:
        """Tunes one problem and returns its winner. Ctrl-C cancels the job."""
        job = self.submit(op, [{} if problem is None else problem], **options)
        try:
            return job.wait()[0]
        except KeyboardInterrupt:
            job.cancel()
            raise

    def job(self, number: int) -> Job:
        """A job that was submitted earlier, by any client."""
        return Job(self._handle, number)

    def look_up(
        self, op: str, problem: Problem | Shape | None = None, *, device: str | None = None, explain: bool = False
    ) -> Answer:
        """The current answer, read from the store. It never tunes, and needs no daemon."""
        request = _problem_json({} if problem is None else problem)
        shape = request.pop("shape")
        request.pop("weight", None)
        request |= {key: value for key, value in (("device", device), ("explain", explain)) if value}
        for name in shape:
            if not (isinstance(name, str) and name.isidentifier()):
                raise InvalidError(f"{name!r} is not the name of a size")
        sizes = (c_int64 * len(shape))(*(int64(size, f"the size {name}") for name, size in shape.items()))
        query = checked("hone_prepare", self._handle, text(op), text(" ".join(shape)), to_json(request))
        try:
            native = checked("hone_look_up", query, sizes)
        finally:
            library().hone_query_release(query)
        try:
            return Answer._from_native(native.contents)
        finally:
            library().hone_answer_release(native)

    def call(self, method: str, /, **params: object) -> Any:
        """Any method of the protocol, such as `devices`, `jobs` or `stop`."""
        return self._handle.call(method, params)

    def _upload(self, array: NDArray[Any]) -> str:
        digest = create_string_buffer(33)
        checked("hone_upload", self._handle, array.ctypes.data, array.nbytes, digest)
        return digest.value.decode()


@cache
def _shared_client() -> Client:
    return Client()


def submit(
    op: str | Kernel, problems: Problem | Shape | Iterable[Problem | Shape], **options: Unpack[TuningOptions]
) -> Job:
    """`Client.submit()` on a client that the process shares."""
    return _shared_client().submit(op, problems, **options)


def tune(op: str | Kernel, problem: Problem | Shape | None = None, **options: Unpack[TuningOptions]) -> Answer:
    """`Client.tune()` on a client that the process shares."""
    return _shared_client().tune(op, problem, **options)


def look_up(
    op: str, problem: Problem | Shape | None = None, *, device: str | None = None, explain: bool = False
) -> Answer:
    """`Client.look_up()` on a client that the process shares."""
    return _shared_client().look_up(op, problem, device=device, explain=explain)
