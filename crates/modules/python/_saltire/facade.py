"""Built-in functions, as modules that can be imported."""

import functools
import sys
from importlib.machinery import ModuleSpec
from typing import Any, Dict, List, Optional

from . import dunders, link

# Grains, which have no `__salt__`, commonly run their commands with these.
QUIET = {"_run_quiet": "cmd.run", "_run_all_quiet": "cmd.run_all", "_retcode_quiet": "cmd.retcode"}


class Finder:
    def __init__(self, package: str, kind: str, virtual_names: Dict[str, str]) -> None:
        self.package, self.kind, self.virtual_names = package, kind, virtual_names

    def find_spec(self, name: str, path: object, target: object = None) -> Optional[ModuleSpec]:
        loader: Any = self
        is_ours = name.rpartition(".")[0] == self.package
        return ModuleSpec(name, loader) if is_ours and self._functions(name) else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        for name in self._functions(module.__name__):
            setattr(module, name.partition(".")[2], dunders.built_in(self.kind, name))
        if module.__name__ == "salt.modules.cmdmod":
            for private, name in QUIET.items():
                function = dunders.built_in(self.kind, name)
                quiet = functools.partial(function, output_loglevel="quiet", ignore_retcode=True)
                setattr(module, private, quiet)

    def _functions(self, module: str) -> List[str]:
        file = module.rpartition(".")[2]
        prefix = self.virtual_names.get(file, file) + "."
        return [name for name in link.ask("built_in", kind=self.kind) if name.startswith(prefix)]


def install(package: str, kind: str, virtual_names: Dict[str, str]) -> List[str]:
    """Gives the `__path__` that makes `package` one."""
    sys.meta_path.append(Finder(package, kind, virtual_names))
    return []
