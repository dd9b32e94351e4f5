"""Given to `python3 -c`. It reads the rest of the child from Saltire, and imports it from memory."""

import sys

# `-c` searches the working folder first, and anyone may have written there.
sys.path[:] = [folder for folder in sys.path if folder]

import json
import os
from importlib.machinery import ModuleSpec
from typing import Any, Dict, Optional


class Embedded:
    """Finds and loads modules among `sources`, which holds their text by path."""

    def __init__(self, sources: Dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object, target: object = None) -> Optional[ModuleSpec]:
        stem = name.replace(".", "/")
        for file, is_package in ((stem + ".py", False), (stem + "/__init__.py", True)):
            if file in self.sources:
                loader: Any = self
                return ModuleSpec(name, loader, origin=file, is_package=is_package)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        file = module.__spec__.origin
        exec(compile(self.sources[file], "<saltire>/" + file, "exec"), vars(module))  # noqa: S102


def main() -> None:
    # The socket moves out of reach of `input`, `print` and the programs that a module starts.
    socket = os.dup(0)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    incoming = os.fdopen(socket, "rb", closefd=False)
    briefing = json.loads(incoming.readline().decode())
    sys.meta_path.insert(0, Embedded(briefing["sources"]))

    from _saltire import serve

    serve.main(incoming, briefing)


main()
