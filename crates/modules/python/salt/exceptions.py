"""Salt's exceptions, as far as a site's modules raise or catch them."""

from typing import Any, Optional


class SaltException(Exception):
    def __init__(self, message: object = "") -> None:
        self.message = self.strerror = str(message)
        super().__init__(self.message)


class CommandExecutionError(SaltException):
    """The work failed. `info` is shown beneath the message."""

    def __init__(self, message: object = "", info: Any = None) -> None:
        self.error, self.info = str(message), info
        rest = info
        if isinstance(info, dict):
            rest = {key: value for key, value in info.items() if key != "changes"}
        self.strerror_without_changes = _with_info(self.error, rest)
        super().__init__(_with_info(self.error, info))


def _with_info(message: str, info: Any) -> str:
    from _saltire.link import ask

    if not info:
        return message
    if message:
        message += " " if message[-1] in ".?!" else ". "
    return f"{message}Additional info follows:\n\n{ask('nested', data=info)}"


class SaltInvocationError(SaltException, TypeError):
    """The caller asked for something that makes no sense."""


class SaltRenderError(SaltException):
    def __init__(self, message: object, line_num: Optional[int] = None, **details: Any) -> None:
        self.error, self.line_num, self.details = message, line_num, details
        super().__init__(message)


class SaltSystemExit(SystemExit):
    def __init__(self, code: int = 0, msg: Optional[str] = None) -> None:
        super().__init__(msg or code)


class ArgumentValueError(CommandExecutionError): ...


class CheckError(CommandExecutionError): ...


class InvalidConfigError(CommandExecutionError): ...


class AuthenticationError(SaltException): ...


class AuthorizationError(SaltException): ...


class CommandNotFoundError(SaltException): ...


class FileLockError(SaltException): ...


class LoaderError(SaltException): ...


class MinionError(SaltException): ...


class PkgParseError(SaltException): ...


class SaltCacheError(SaltException): ...


class SaltClientError(SaltException): ...


class SaltClientTimeout(SaltException): ...


class SaltConfigurationError(SaltException): ...


class SaltMasterError(SaltException): ...


class SaltNoMinionsFound(SaltException): ...


class SaltReqTimeoutError(SaltException): ...


class SaltRunnerError(SaltException): ...


class TemplateError(SaltException): ...


class TimedProcTimeoutError(SaltException): ...


class TimeoutError(SaltException): ...
