"""Borrowing functions from an installed Salt.

Salt's own loader finds and loads them, so its extensions work too. Their `__salt__` and
`__states__` are ours, so whatever they call is Saltire's wherever Saltire has it.
"""

import copy
import functools
import importlib
from typing import Any, Dict, List

from . import dunders, loader
from .dunders import Function

salt_config: Any = importlib.import_module("salt.config")
salt_loader: Any = importlib.import_module("salt.loader")
salt_version: Any = importlib.import_module("salt.version")


@functools.lru_cache(maxsize=None)
def _options() -> Dict[str, Any]:
    options = copy.deepcopy(dict(salt_config.DEFAULT_MINION_OPTS))
    options.update(dunders.options)
    # The site's modules are ours to load.
    options.update(extension_modules="", module_dirs=[], states_dirs=[], utils_dirs=[])
    options.update(grains=dunders.fact("grains"), pillar=dunders.fact("pillar"))
    return options


@functools.lru_cache(maxsize=None)
def _loader(kind: str) -> Any:
    options = _options()
    if kind == "utils":
        made = salt_loader.utils(options, context=dunders.context)
        made.pack["__salt__"] = dunders.functions("modules")
        return made
    pack = dunders.for_kind(kind)
    del pack["__opts__"]
    pack.update(__utils__=_loader("utils"), __file_client__=None)
    if kind == "states":
        pack["__serializers__"] = salt_loader.serializers(options)
    tag = "module" if kind == "modules" else kind
    folders = salt_loader._module_dirs(options, kind, tag)
    return salt_loader.LazyLoader(folders, options, tag=tag, pack=pack)


def modules(kind: str) -> List[str]:
    return sorted({name.partition(".")[0] for name in _loader(kind)})


def load(kind: str, module: str) -> loader.Description:
    functions = _loader(kind)
    getattr(functions, module, None)
    names = [name for name in functions._dict if name.startswith(module + ".")]
    if not names and module in functions.missing_modules:
        failure = loader.declined(module, functions.missing_modules[module])
        return {"name": module, "failure": failure, "source": _source(functions, module)}
    return {
        "name": module,
        "functions": [loader.describe(name, functions._dict[name], None) for name in names],
        "version": salt_version.__version__,
    }


def function(kind: str, name: str) -> Function:
    functions = _loader(kind)
    borrowed = functions[name]

    @functools.wraps(borrowed)
    def call(*args: Any, **kwargs: Any) -> Any:
        # Each loader, and each of its modules, has a copy of the options.
        test = bool(dunders.options.get("test"))
        functions.opts["test"] = test
        return borrowed(*args, **kwargs)

    return call


def _source(functions: Any, module: str) -> Any:
    return functions.file_mapping.get(module, [None])[0]
