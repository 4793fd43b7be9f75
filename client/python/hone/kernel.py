"""An OpenCL kernel and its NumPy arguments, as an operation document."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .answers import Value
from .errors import InvalidError

Expression = int | float | str
"""A number, or text in the expression language of operation files."""
Grid = Expression | Sequence[Expression]
Content = NDArray[Any] | Expression
"""An array, a constant, or an expression in the element index `i`."""
Upload = Callable[[NDArray[Any]], str]


@dataclass(frozen=True)
class Buffer:
    """An argument whose size, in elements, may follow the shape. Without `fill`, an input is random."""

    dtype: DTypeLike
    size: Expression
    access: Literal["read", "write", "read_write", "workspace", "local"] = "read"
    fill: Content | None = None


@dataclass(frozen=True)
class Scalar:
    """An argument whose value may follow the shape and the parameters."""

    dtype: DTypeLike
    value: Expression


Argument = NDArray[Any] | np.generic | Buffer | Scalar


def _dtype(dtype: DTypeLike) -> np.dtype[Any]:
    resolved = np.dtype(dtype)
    if resolved.kind not in "biuf":
        raise InvalidError(f"a kernel cannot take {resolved}; use a boolean, integer or floating-point dtype")
    return resolved.newbyteorder("<")


def _content(content: Content, buffer: Buffer, upload: Upload) -> object:
    if not isinstance(content, np.ndarray):
        return content
    dtype = _dtype(buffer.dtype)
    if not isinstance(buffer.size, str) and content.size != buffer.size:
        raise InvalidError(f"an array of {content.size} elements is given for a buffer of {buffer.size}")
    converted = np.ascontiguousarray(content, dtype)
    if _dtype(content.dtype) != dtype and dtype.kind != "f" and not np.array_equal(converted.flat, content.flat):
        raise InvalidError(f"an array has values that {dtype.name} cannot hold")
    return {"blob": upload(converted)}


def _literal(scalar: np.generic) -> str:
    """As text, since JSON's numbers hold neither 64-bit integers nor infinities."""
    return repr(scalar.item()).replace("nan", "0 * inf").replace("inf", "(1e308 * 10)")


def _listed(items: Grid) -> list[Expression]:
    return [items] if isinstance(items, str) or not isinstance(items, Iterable) else list(items)


def _parameter(values: Iterable[Value] | str) -> object:
    if isinstance(values, str):
        return values
    listed = list(values)
    # In JSON, 2.0 is the integer 2.
    is_float = any(isinstance(value, float | np.floating) for value in listed)
    return {"type": "float", "values": listed} if is_float else listed


@dataclass(frozen=True)
class Kernel:
    """The kernel `name` in `source`, and the configs to try. Tuning registers it as the operation `name`."""

    name: str
    source: str = field(repr=False)
    _: KW_ONLY
    args: Mapping[str, Argument] = field(repr=False)
    """In the kernel's order. An array is an input, unless `outputs` or `expected` names it."""
    params: Mapping[str, Iterable[Value] | str]
    """The values to try for each macro."""
    global_size: Grid
    """In work-items; rounded up to a multiple of `local_size`."""
    local_size: Grid | None = None
    constraints: Sequence[str] = ()
    default: Mapping[str, Value] | None = None
    outputs: Collection[str] = ()
    expected: Mapping[str, Content] = field(default_factory=dict, repr=False)
    reference: str | None = None
    """A kernel in `source` with the same arguments, which gives the right result."""
    reference_size: Grid | None = None
    """The reference's global size, if it is not `global_size`."""
    options: Sequence[str] = ()
    flops: Expression | None = None
    atol: float | None = None
    rtol: float | None = None

    def _declare(self, name: str, written: Collection[object]) -> Buffer | Scalar:
        argument = self.args[name]
        if isinstance(argument, np.ndarray):
            argument = Buffer(argument.dtype, argument.size, fill=argument)
        elif isinstance(argument, np.generic):
            argument = Scalar(argument.dtype, _literal(argument))
        elif not isinstance(argument, Buffer | Scalar):
            raise InvalidError(
                f"a {type(argument).__name__} has no dtype; give an array, a Buffer, a Scalar or, say, np.int32(5)"
            )
        if name not in written:
            return argument
        if isinstance(argument, Scalar):
            raise InvalidError("a scalar cannot be an output")
        if argument.access != "read":
            return argument
        return replace(argument, access="write" if argument.fill is None else "read_write")

    def _argument(self, name: str, written: Collection[object], upload: Upload) -> dict[str, object]:
        declared = self._declare(name, written)
        document: dict[str, object] = {"name": name, "dtype": _dtype(declared.dtype).name}
        if isinstance(declared, Scalar):
            return document | {"value": declared.value}
        contents = {"fill": declared.fill, "expect": self.expected.get(name)}
        shapes = {
            content.shape for content in contents.values() if isinstance(content, np.ndarray) and content.ndim > 1
        }
        if len(shapes) > 1:
            raise InvalidError(f"the array and its expected result differ in shape: {sorted(shapes)}")
        document |= {
            key: _content(content, declared, upload) for key, content in contents.items() if content is not None
        }
        return document | {"size": declared.size, "access": declared.access}

    def _arguments(self, upload: Upload) -> list[dict[str, object]]:
        if not isinstance(self.args, Mapping) or not isinstance(self.expected, Mapping):
            raise InvalidError("args and expected must be dicts whose keys are the arguments' names")
        written = [*([self.outputs] if isinstance(self.outputs, str) else self.outputs), *self.expected]
        if unknown := [name for name in written if name not in self.args]:
            raise InvalidError(f"'{unknown[0]}' is not among the arguments ({', '.join(self.args)})")
        documents = []
        for name in self.args:
            try:
                documents.append(self._argument(name, written, upload))
            except InvalidError as error:
                raise InvalidError(f"argument '{name}': {error}") from None
        return documents

    def _document(self, sizes: Iterable[str], upload: Upload) -> dict[str, object]:
        constraints = [self.constraints] if callable(self.constraints) else _listed(self.constraints)
        if any(callable(constraint) for constraint in constraints):
            raise InvalidError("a constraint is text, such as 'TX * TY <= 256': the daemon cannot call a function")
        grid = _listed(self.global_size)
        local = None if self.local_size is None else _listed(self.local_size)
        reference_grid = grid if self.reference_size is None else _listed(self.reference_size)
        tolerance = {
            key: value for key, value in (("absolute", self.atol), ("relative", self.rtol)) if value is not None
        }
        document: dict[str, object] = {
            "kind": self.name,
            "name": self.name,
            "source_text": self.source,
            "options": _listed(self.options),
            "shape": sorted(sizes),
            "params": {name: _parameter(values) for name, values in self.params.items()},
            "constraints": constraints,
            "default": self.default and dict(self.default),
            "args": self._arguments(upload),
            "launches": [{"kernel": self.name, "global": grid, "local": local}],
            "reference": self.reference and {"kernel": self.reference, "global": reference_grid},
            "tolerance": tolerance or None,
            "flops": self.flops,
        }
        return {key: value for key, value in document.items() if value is not None}
