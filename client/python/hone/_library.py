"""hone.h for ctypes."""

import json
import os
import shutil
import weakref
from ctypes import (
    CDLL,
    POINTER,
    Structure,
    byref,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint,
    c_uint64,
    c_void_p,
)
from functools import cache
from operator import index
from pathlib import Path
from typing import Any

import numpy as np

from .errors import Error, InvalidError, error_of

SONAME = "libhone.so.0"


class Fault(Structure):
    _fields_ = [("code", c_int), ("message", c_char * 1024)]


class Argument(Structure):
    _fields_ = [
        ("name", c_char_p),
        ("dtype", c_char_p),
        ("kind", c_int),
        ("bytes", c_size_t),
        ("storage", c_size_t),
        ("offset", c_size_t),
        ("alignment", c_size_t),
        ("value", c_void_p),
        ("value_bytes", c_size_t),
    ]


class KernelLaunch(Structure):
    _fields_ = [
        ("kernel", c_char_p),
        ("dimensions", c_uint),
        ("global", c_size_t * 3),
        ("local", c_size_t * 3),
        ("argument_count", c_size_t),
        ("arguments", POINTER(c_size_t)),
    ]


class Answer(Structure):
    _fields_ = [
        ("match", c_int),
        ("stale", c_bool),
        ("has_tiling_key", c_bool),
        ("tiling_key", c_uint64),
        ("distance", c_double),
        ("time_ns", c_double),
        ("device", c_char_p),
        ("operation", c_char_p),
        ("json", c_char_p),
        ("config_json", c_char_p),
        ("setting_count", c_size_t),
        ("settings", c_void_p),
        ("source", c_char_p),
        ("build_options", c_char_p),
        ("specialisation_key", c_char_p),
        ("argument_count", c_size_t),
        ("launch_count", c_size_t),
        ("arguments", POINTER(Argument)),
        ("launches", POINTER(KernelLaunch)),
    ]


_FAULT = POINTER(Fault)
_SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "hone_open": (c_void_p, [c_char_p, _FAULT]),
    "hone_close": (None, [c_void_p]),
    "hone_submit": (c_int64, [c_void_p, c_char_p, _FAULT]),
    "hone_upload": (c_bool, [c_void_p, c_void_p, c_size_t, c_char_p, _FAULT]),
    "hone_wait": (c_char_p, [c_void_p, c_int64, c_double, _FAULT]),
    "hone_cancel": (c_bool, [c_void_p, c_int64, _FAULT]),
    "hone_call": (c_char_p, [c_void_p, c_char_p, c_char_p, _FAULT]),
    "hone_prepare": (c_void_p, [c_void_p, c_char_p, c_char_p, c_char_p, _FAULT]),
    "hone_query_release": (None, [c_void_p]),
    "hone_look_up": (POINTER(Answer), [c_void_p, POINTER(c_int64), _FAULT]),
    "hone_answer_release": (None, [POINTER(Answer)]),
}


def _library_path() -> str:
    if chosen := os.environ.get("HONE_LIBRARY"):
        return os.path.abspath(chosen)
    if daemon := shutil.which("honed"):
        folder = Path(daemon).resolve().parent
        for path in (folder / SONAME, folder.parent / "lib" / SONAME):
            if path.exists():
                return str(path)
    return SONAME


@cache
def library() -> CDLL:
    try:
        loaded = CDLL(_library_path())
        for name, (result, parameters) in _SIGNATURES.items():
            function = getattr(loaded, name)
            function.restype, function.argtypes = result, parameters
    except (OSError, AttributeError) as cause:
        advice = "put hone's build folder on PATH, or set HONE_LIBRARY to the library's path"
        raise Error(f"cannot load libhone: {cause}; {advice}") from cause
    return loaded


def checked(function: str, *arguments: object) -> Any:
    """Calls a function whose last parameter is a fault, and raises that if it fails."""
    fault = Fault()
    if result := getattr(library(), function)(*arguments, byref(fault)):
        return result
    raise error_of(fault.code, fault.message.decode(errors="replace"))


def text(value: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise InvalidError(f"{value!r} has a NUL character")
    return encoded


def int64(value: int, what: str) -> int:
    """ctypes would wrap a number that is too large."""
    if not isinstance(value, int | np.integer) or not -(2**63) <= index(value) < 2**63:
        raise InvalidError(f"{what} must be a whole number of at most 64 bits, not {value!r}")
    return index(value)


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"{value!r} is not a number, text, list or dict")


def to_json(value: object) -> bytes:
    try:
        return json.dumps(value, default=_plain, allow_nan=False).encode()
    except (TypeError, ValueError) as cause:
        raise InvalidError(str(cause)) from cause


class Handle:
    """A `struct hone_client`, closed when the last user lets go, so that no thread can lose it during a call."""

    def __init__(self, home: str | os.PathLike[str] | None) -> None:
        self._as_parameter_ = c_void_p(checked("hone_open", None if home is None else text(home)))
        weakref.finalize(self, library().hone_close, self._as_parameter_).atexit = False

    def call(self, method: str, params: object) -> Any:
        return json.loads(checked("hone_call", self, text(method), to_json(params)))
