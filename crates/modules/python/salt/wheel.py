"""Calling wheel functions."""

from typing import Any, Dict, Optional, Sequence

from _saltire import master

from .exceptions import CommandExecutionError


class WheelClient:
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
        """Prints nothing. A function that fails raises its error."""
        record = master.call("wheel", fun, *(arg or ()), **(kwarg or {}))
        if full_return:
            return record
        if not record["success"]:
            raise CommandExecutionError(record["return"])
        return record["return"]


Wheel = WheelClient
