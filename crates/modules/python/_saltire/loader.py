"""Loading a site's module as Salt's loader does, and describing its functions to Saltire."""

import collections
import functools
import importlib.util
import inspect
import logging
import os
import sys
from types import ModuleType
from typing import Any, Dict, List, Optional, Tuple

from . import dunders, errors
from .dunders import Function

log = logging.getLogger(__name__)

Description = Dict[str, Any]

KINDS_OF_PARAMETER = {
    inspect.Parameter.VAR_POSITIONAL: "args",
    inspect.Parameter.VAR_KEYWORD: "kwargs",
}

# The functions of each file that has been loaded, by their full names.
loaded: Dict[Tuple[str, str], Dict[str, Function]] = {}


def load(kind: str, file: str) -> Description:
    """Gives `functions`, or else the `failure` that keeps the module `name` from having any."""
    is_package = os.path.isdir(file)
    name = os.path.basename(file).partition(".")[0]
    source = os.path.join(file, "__init__.py") if is_package else file
    found = loaded[kind, file] = {}
    try:
        module = _import(kind, name, source, os.path.dirname(file))
    except (Exception, SystemExit) as error:  # noqa: BLE001
        cause = errors.summary(error)
        # Many a module needs a library that only some hosts have.
        level = logging.DEBUG if isinstance(error, ImportError) else logging.ERROR
        log.log(level, "Cannot load %s: %s", file, cause)
        return {"name": name, "failure": f"'{name}' failed to load: {cause}", "is_fault": True}

    verdict, reason = _ask_virtual(module)
    if hasattr(module, "__virtual__"):
        name = getattr(module, "__virtualname__", verdict if isinstance(verdict, str) else name)
    if not verdict:
        return {"name": name, "failure": declined(name, reason)}

    outputters = getattr(module, "__outputter__", {})
    described = []
    for attribute, function in _public_functions(kind, module):
        own_name = getattr(module, "__func_alias__", {}).get(attribute, attribute)
        for prefix in [name, *getattr(module, "__virtual_aliases__", ())]:
            full_name = f"{prefix}.{own_name}"
            if found.setdefault(full_name, function) is function:
                described.append(describe(full_name, function, outputters.get(attribute)))
    return {"name": name, "functions": described}


def function(kind: str, name: str, file: Optional[str]) -> Function:
    """A function that Saltire knows to be in `file`, or with none, in the installed Salt."""
    if file is None:
        from . import installed

        return installed.function(kind, name)
    # This child may have taken over from one that crashed.
    if (kind, file) not in loaded:
        failure = load(kind, file).get("failure")
        if failure:
            raise ImportError(failure)
    return loaded[kind, file][name]


def declined(name: str, reason: object) -> str:
    return f"'{name}' __virtual__ returned False" + ("" if reason is None else f": {reason}")


def describe(name: str, function: Function, outputter: Optional[str]) -> Description:
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        default = [] if parameter.default is parameter.empty else [parameter.default]
        kind = KINDS_OF_PARAMETER.get(parameter.kind, "named")  # type: ignore[call-overload]
        parameters.append({"name": parameter.name, "kind": kind, "default": default})
    return {
        "name": name,
        "help": function.__doc__ or "",
        "parameters": parameters,
        "outputter": getattr(function, "__outputter__", outputter),
    }


def _import(kind: str, name: str, source: str, folder: str) -> ModuleType:
    full_name = f"salt.loaded.ext.{'module' if kind == 'modules' else kind}.{name}"
    _make_parents(full_name)
    spec = importlib.util.spec_from_file_location(full_name, source)
    if spec is None or spec.loader is None:
        raise ImportError(f"Python cannot import {source}")
    module = sys.modules[full_name] = importlib.util.module_from_spec(spec)
    names = dunders.for_kind(kind)
    vars(module).update(names)
    sys.path.append(folder)
    try:
        spec.loader.exec_module(module)
    finally:
        if folder in sys.path:
            sys.path.remove(folder)

    if module.__opts__ is not dunders.options:
        names["__opts__"] = collections.ChainMap(module.__opts__, dunders.options)
    # Salt gives grains no `__salt__`, so many make their own.
    if kind == "grains":
        del names["__salt__"]
    vars(module).update(names)
    if inspect.isfunction(vars(module).get("__init__")):
        vars(module)["__init__"](dunders.options)
    return module


def _make_parents(full_name: str) -> None:
    """A package's relative imports need these."""
    parent = full_name.rpartition(".")[0]
    while "." in parent:
        sys.modules.setdefault(parent, ModuleType(parent))
        parent = parent.rpartition(".")[0]


def _ask_virtual(module: ModuleType) -> Tuple[object, object]:
    try:
        answer = getattr(module, "__virtual__", lambda: True)()
    except (Exception, SystemExit) as error:  # noqa: BLE001
        cause = errors.summary(error)
        log.error("The __virtual__ of %s failed: %s", module.__file__, cause)
        return False, cause
    verdict, reason, *_ = (*answer, None, None) if isinstance(answer, tuple) else (answer, None)
    return verdict, reason


def _public_functions(kind: str, module: ModuleType) -> List[Tuple[str, Function]]:
    names = getattr(module, "__load__", getattr(module, "__all__", dir(module)))
    members = [(name, getattr(module, name, None)) for name in names if not name.startswith("_")]
    return [
        (name, member)
        for name, member in members
        if (inspect.isfunction(member) or isinstance(member, functools.partial))
        # What a module imports is not its own.
        and (kind == "utils" or str(member.__module__).startswith("salt.loaded."))
    ]
