"""libhone's faults as exceptions."""


class Error(Exception):
    """Raised as itself for trouble with the library, the daemon, the store or a device."""


class InvalidError(Error, ValueError):
    """The input is wrong."""


class UnsupportedError(Error):
    """The input is well formed, but nothing can run it."""


class NotFoundError(Error, LookupError):
    """There is no such job, operation or device, or no store yet."""


class DeniedError(Error, PermissionError):
    """The daemon does not let this user do that."""


class WaitTimeoutError(Error, TimeoutError):
    """A wait ran out of time. The job goes on."""


_BY_FAULT_CODE: dict[int, type[Error]] = {
    1: InvalidError,
    2: UnsupportedError,
    3: NotFoundError,
    7: DeniedError,
    100: WaitTimeoutError,
}


def error_of(code: int, message: str) -> Error:
    return _BY_FAULT_CODE.get(code, Error)(message)
