import os
import shutil
from typing import Iterable, Optional

SYSTEM_FOLDERS = "/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin"

islink, os_walk, readlink = os.path.islink, os.walk, os.readlink


def which(exe: Optional[str] = None) -> Optional[str]:
    folders = [folder for folder in os.environ.get("PATH", "").split(":") if folder]
    return shutil.which(exe, path=":".join([*folders, SYSTEM_FOLDERS])) if exe else None


def which_bin(exes: Iterable[str]) -> Optional[str]:
    return next(filter(None, map(which, exes)), None)


def join(*parts: str) -> str:
    """Unlike `os.path.join`, it takes a later part that starts with a slash as relative."""
    first, *rest = parts or [""]
    return os.path.normpath(os.path.join(first, *(part.lstrip("/") for part in rest)))
