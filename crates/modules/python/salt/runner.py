"""Calling runners."""

from typing import Any, Dict, Optional, Sequence

from _saltire import master


class RunnerClient:
    def __init__(self, opts: Any) -> None:
        self.opts = opts

    def cmd(
        self,
        fun: str,
        arg: Optional[Sequence[Any]] = None,
        pub_data: Any = None,
        kwarg: Optional[Dict[str, Any]] = None,
        print_event: bool = True,
        full_return: bool = False,
    ) -> Any:
        """Prints nothing. A runner that fails raises its error."""
        return master.call("runner", fun, arg=arg, kwarg=kwarg, full_return=full_return)


Runner = RunnerClient
