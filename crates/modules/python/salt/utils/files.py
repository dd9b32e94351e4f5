import contextlib
import fcntl
import os
import shutil
import tempfile
from typing import IO, Any, Iterator, Optional


def fopen(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> IO[Any]:
    """`open`, but text is UTF-8 and its line endings are left alone."""
    if kwargs.pop("binary", False) and "b" not in mode:
        mode = mode.replace("t", "") + "b"
    if "b" not in mode:
        kwargs = {"encoding": "utf-8", "newline": "", **kwargs}
    return open(file, mode, *args, **kwargs)


@contextlib.contextmanager
def flopen(file: Any, mode: str = "r", **kwargs: Any) -> Iterator[IO[Any]]:
    """`fopen` with a lock, which readers share."""
    with fopen(file, mode, **kwargs) as handle:
        fcntl.flock(handle, fcntl.LOCK_EX if set(mode) & set("wa+") else fcntl.LOCK_SH)
        yield handle


def mkstemp(*args: Any, close_fd: bool = True, **kwargs: Any) -> Any:
    kwargs.setdefault("prefix", "__salt.tmp.")
    descriptor, path = tempfile.mkstemp(*args, **kwargs)
    if not close_fd:
        return descriptor, path
    os.close(descriptor)
    return path


@contextlib.contextmanager
def set_umask(mask: Optional[int]) -> Iterator[None]:
    earlier = None if mask is None else os.umask(mask)
    try:
        yield
    finally:
        if earlier is not None:
            os.umask(earlier)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)


def safe_rm(tgt: str) -> None:
    with contextlib.suppress(OSError):
        os.remove(tgt)


def rm_rf(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    else:
        os.remove(path)
