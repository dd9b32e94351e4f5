"""`__salt__`, `__pillar__` and the other names that a module finds among its globals."""

import builtins
import contextlib
import copy
import importlib
from typing import Any, Callable, Dict, Iterator, List, Mapping, MutableMapping, Optional, Sequence

from . import link, runners

Function = Callable[..., Any]

# These change their first argument, which Saltire only has a copy of.
MERGING = ("defaults.merge", "slsutil.update")


def fact(name: str) -> Dict[Any, Any]:
    if name not in link.facts:
        link.facts[name] = link.ask(name)
    data: Dict[Any, Any] = link.facts[name]
    return data


class Facts(MutableMapping[Any, Any]):
    """The grains or the pillar, fetched when first read. As in Salt, it is no `dict`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def value(self) -> Dict[Any, Any]:
        return fact(self._name)

    def __getitem__(self, key: Any) -> Any:
        return self.value()[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.value()[key] = value

    def __delitem__(self, key: Any) -> None:
        del self.value()[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.value())

    def __len__(self) -> int:
        return len(self.value())

    def __repr__(self) -> str:
        return repr(self.value())

    def copy(self) -> Dict[Any, Any]:
        return self.value().copy()

    __copy__ = copy

    def __deepcopy__(self, memo: Dict[int, Any]) -> Dict[Any, Any]:
        return copy.deepcopy(self.value(), memo)


class Options(Dict[str, Any]):
    """Salt keeps the grains and the pillar among its options."""

    def __missing__(self, key: str) -> Any:
        if key in ("grains", "pillar"):
            return fact(key)
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        return key in ("grains", "pillar") or super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401


class Functions(MutableMapping[str, Function]):
    """The functions of one kind, whether built in or Python's. Saltire says which is which."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._known: Dict[str, Optional[Function]] = {}

    def __getitem__(self, name: str) -> Function:
        function = self._known.get(name) or self._find(name)
        if function is None:
            raise KeyError(name)
        self._known[name] = function
        return function

    def __setitem__(self, name: str, function: Function) -> None:
        self._known[name] = function

    def __delitem__(self, name: str) -> None:
        del self._known[name]

    def __iter__(self) -> Iterator[str]:
        yield from link.ask("names", kind=self._kind)

    def __len__(self) -> int:
        return len(link.ask("names", kind=self._kind))

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return self is other

    def __deepcopy__(self, memo: Dict[int, Any]) -> "Functions":
        return self

    def __getattr__(self, module: str) -> "Module":
        if module.startswith("_") or not link.ask("has_module", kind=self._kind, module=module):
            raise AttributeError(module)
        return Module(self, module)

    def value(self) -> "Functions":
        return self

    def forget(self) -> None:
        self._known.clear()

    def _find(self, name: object) -> Optional[Function]:
        from . import loader

        if not isinstance(name, str):
            return None
        found = link.ask("find", kind=self._kind, name=name)
        if found == "built-in":
            return built_in(self._kind, name)
        if found is None:
            return _salts_utility(name) if self._kind == "utils" else None
        return loader.function(self._kind, name, found["file"])


class Module:
    """What makes `__salt__.test.ping()` work."""

    def __init__(self, functions: Functions, name: str) -> None:
        self._functions, self._name = functions, name

    def __getattr__(self, function: str) -> Function:
        try:
            return self._functions[f"{self._name}.{function}"]
        except KeyError:
            raise AttributeError(function) from None


class Declarations(Sequence[Any]):
    """`__lowstate__`, fetched when first read."""

    _all: Optional[List[Any]] = None

    def _fetched(self) -> List[Any]:
        if self._all is None:
            self._all = link.ask("lowstate")
        return self._all or []

    def __getitem__(self, index: Any) -> Any:
        return self._fetched()[index]

    def __len__(self) -> int:
        return len(self._fetched())


def built_in(kind: str, name: str) -> Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        result = link.ask("call", kind=kind, name=name, args=args, kwargs=kwargs)
        if name in MERGING and args and args[0] is not None and kwargs.get("in_place", True):
            args[0].update(result)
            return args[0]
        return result

    call.__name__ = call.__qualname__ = name.partition(".")[2]
    return call


def _salts_utility(name: str) -> Optional[Function]:
    module, _, function = name.partition(".")
    try:
        return getattr(importlib.import_module("salt.utils." + module), function, None)
    except ImportError:
        return None


options = Options()
context: Dict[Any, Any] = {}
grains, pillar = Facts("grains"), Facts("pillar")
by_kind: Dict[str, Functions] = {}


def functions(kind: str) -> Functions:
    return by_kind.setdefault(kind, Functions(kind))


def for_kind(kind: str) -> Dict[str, Any]:
    names: Dict[str, Any] = {
        "__opts__": options,
        "__context__": context,
        "__grains__": grains,
        "__pillar__": pillar,
        "__proxy__": {},
        "__utils__": functions("utils"),
        "__salt__": functions("runners" if kind == "runners" else "modules"),
    }
    if kind == "states":
        names.update(__states__=functions("states"), __lowstate__=Declarations())
    if kind == "runners":
        names.update(__jid_event__=runners.JobEvents())
    if kind in ("engines", "pillar"):
        names.update(__runners__=functions("runners"))
    return names


@contextlib.contextmanager
def _laid_over(target: Dict[str, Any], changes: Mapping[str, Any]) -> Iterator[None]:
    earlier = {key: target[key] for key in changes if key in target}
    target.update(changes)
    try:
        yield
    finally:
        for key in changes:
            target.pop(key, None)
        target.update(earlier)


@contextlib.contextmanager
def for_call(names: Mapping[str, Any], changed_options: Mapping[str, Any]) -> Iterator[None]:
    """As built-ins, such names as `__env__` reach every module that the call goes through."""
    with _laid_over(vars(builtins), names), _laid_over(options, changed_options):
        yield
