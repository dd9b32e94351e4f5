"""What Saltire can ask of the child."""

import contextlib
import importlib
import os
import site
import sys
from types import ModuleType
from typing import IO, Any, Dict, Iterator, List, Optional

from . import dunders, link, loader, logs, runners

Data = Dict[str, Any]


def main(incoming: IO[bytes], briefing: Data) -> None:
    sys.stdout = sys.stderr
    sys.path.extend(briefing["utils"])
    link.handlers.update(
        begin=begin, load=loader.load, call=call, script=script, borrow=borrow, refresh=refresh
    )
    link.run(incoming)


def begin(options: Data, log_level: int) -> None:
    # An installed Salt sets logging up in its own way as it is imported.
    importlib.import_module("salt.exceptions")
    logs.set_up(log_level)
    for name in ("grains", "pillar"):
        options.pop(name, None)
    dunders.options.update(options)


def call(
    kind: str,
    name: str,
    file: Optional[str],
    args: List[Any],
    kwargs: Data,
    names: Data,
    options: Data,
) -> Data:
    mask = names.get("__low__", {}).get("umask")
    with dunders.for_call(names, options), runners.printing(kind == "runners"), _umask(mask):
        value = loader.function(kind, name, file)(*args, **kwargs)
    # An external pillar may change the pillar that it is given.
    if kind == "pillar":
        value = [value, args[1]]
    return {"value": value, "retcode": dunders.context.pop("retcode", None)}


@contextlib.contextmanager
def _umask(digits: object) -> Iterator[None]:
    """For a state's argument `umask`."""
    usual = None if digits is None else os.umask(int(str(digits), 8))
    try:
        yield
    finally:
        if usual is not None:
            os.umask(usual)


def script(name: str, local: str, text: str, variables: Data) -> Any:
    """Runs the function `run` of a `#!py` file or of a template."""
    names = dunders.for_kind("renderers")
    names.update(__grains__=dunders.fact("grains"), __pillar__=dunders.fact("pillar"))
    names.update({short: names[f"__{short}__"] for short in ("salt", "grains", "pillar", "opts")})
    names.update({"context": variables, **variables})
    module = ModuleType(os.path.basename(local).partition(".")[0])
    vars(module).update(names, __file__=local)
    exec(compile(text, name, "exec"), vars(module))  # noqa: S102
    vars(module).update(names)
    if not callable(getattr(module, "run", None)):
        raise NameError(f"there is no function 'run'\n  in {name}")  # noqa: TRY004
    return module.run()


def borrow(kind: str, module: Optional[str]) -> Any:
    from . import installed

    return installed.modules(kind) if module is None else installed.load(kind, module)


def refresh() -> None:
    """Forgets every module, and sees the libraries that have been installed meanwhile."""
    loader.loaded.clear()
    for functions in dunders.by_kind.values():
        functions.forget()
    sys.modules.pop("_saltire.installed", None)
    vars(sys.modules["_saltire"]).pop("installed", None)
    for folder in getattr(site, "getsitepackages", list)():
        site.addsitedir(folder)
    importlib.invalidate_caches()
