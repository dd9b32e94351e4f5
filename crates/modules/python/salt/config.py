"""Reading a master's or a minion's configuration."""

import os
from typing import Any, Dict

from _saltire.link import ask


def _read(role: str, path: str) -> Dict[str, Any]:
    folder, name = os.path.split(os.path.abspath(path))
    if name != role:
        raise ValueError(f"The file must be named '{role}', and {path} is not")
    options: Dict[str, Any] = ask("config", role=role, folder=folder)
    return options


def master_config(path: str) -> Dict[str, Any]:
    return _read("master", path)


def minion_config(path: str) -> Dict[str, Any]:
    return _read("minion", path)


client_config = master_config
