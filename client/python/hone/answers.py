"""What hone returns."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Self

from . import _library

Value = bool | int | float | str
Config = dict[str, Value]


def _members_of(record: Any, document: Mapping[str, Any]) -> dict[str, Any]:
    return {member.name: document.get(member.name) for member in fields(record)}


@dataclass(frozen=True)
class Launch:
    kernel: str
    args: tuple[str, ...]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None
    """None where the driver chooses."""


@dataclass(frozen=True)
class Plan:
    """How to run an answer with OpenCL. The source holds the config's macros."""

    source: str = field(repr=False)
    build_options: str
    argument_bytes: dict[str, int]
    launches: tuple[Launch, ...]

    @classmethod
    def _from_native(cls, answer: _library.Answer) -> Self:
        arguments = answer.arguments[: answer.argument_count]
        launches = tuple(
            Launch(
                launch.kernel.decode(),
                tuple(arguments[position].name.decode() for position in launch.arguments[: launch.argument_count]),
                tuple(getattr(launch, "global")[: launch.dimensions]),
                tuple(launch.local[: launch.dimensions]) if launch.local[0] else None,
            )
            for launch in answer.launches[: answer.launch_count]
        )
        sizes = {argument.name.decode(): argument.bytes for argument in arguments}
        return cls(answer.source.decode(errors="replace"), answer.build_options.decode(), sizes, launches)


@dataclass(frozen=True)
class Answer:
    """The config to use for a problem."""

    op: str
    shape: dict[str, int]
    tensors: dict[str, str]
    device: str
    match: Literal["exact", "bucket", "nearest", "default"]
    stale: bool
    operation: str
    config: Config
    time_ns: int | None
    """None where this problem was not measured."""
    default_time_ns: int | None
    message: str | None
    plan: Plan | None = field(repr=False)
    """Only from a lookup of an OpenCL operation."""
    details: dict[str, Any] = field(repr=False)
    """The whole answer, as `hone best --json` prints it."""

    @property
    def attributes(self) -> dict[str, Value | list[int]]:
        """Those that are not at their defaults. An expression has its canonical spelling."""
        return dict(self.details.get("attributes") or {})

    @classmethod
    def _from_json(cls, document: dict[str, Any], plan: Plan | None = None) -> Self:
        return cls(**_members_of(cls, document | {"plan": plan, "details": document}))

    @classmethod
    def _from_native(cls, answer: _library.Answer) -> Self:
        return cls._from_json(json.loads(answer.json), Plan._from_native(answer) if answer.source else None)


@dataclass(frozen=True)
class Trial:
    """One config tried on one problem."""

    shape: dict[str, int]
    operation: str
    config: Config
    status: Literal["ok", "wrong", "compile", "launch", "crash", "timeout"]
    time_ns: int | None
    message: str | None

    @classmethod
    def _from_json(cls, document: dict[str, Any]) -> Self:
        return cls(**_members_of(cls, document))
