"""The conversation with Saltire.

Either side may make a request while it waits for a reply, so requests nest as calls do, and the
last to be made is the first to be answered. Threads take turns.
"""

import logging
import os
import select
import threading
import time
from typing import IO, Any, Callable, Dict, List

from . import errors, wire

Message = Dict[str, Any]

log = logging.getLogger(__name__)

# How long the child may take to tidy up once Saltire has gone, in seconds.
GRACE = 2

handlers: Dict[str, Callable[..., Any]] = {}
# `grains` and `pillar`, once fetched, until Saltire says that they are stale.
facts: Dict[str, Any] = {}

_incoming: IO[bytes]
_pid = os.getpid()
_writing = threading.Lock()
# Held by the thread that is waiting for a message.
_turn = threading.Condition(threading.Lock())
_being_served: List[Message] = []


def run(incoming: IO[bytes]) -> None:
    """Serves requests until Saltire hangs up."""
    global _incoming
    _incoming = incoming
    threading.Thread(target=_end_with_saltire, daemon=True).start()
    with _turn:
        _await_reply()


def ask(request: str, **fields: Any) -> Any:
    """Has Saltire do something, and gives the result or raises the error."""
    if os.getpid() != _pid:
        raise RuntimeError("Salt's functions and data cannot be reached from a forked process")
    line = wire.encode({"do": request, "with": fields})
    with _turn:
        _write(line)
        reply = _await_reply()
    if "error" in reply:
        raise errors.from_reply(reply["error"], reply["message"])
    return reply["value"]


def tell(message: Message) -> None:
    """Sends what needs no reply."""
    if os.getpid() == _pid:
        _write(wire.encode(message))


def _write(line: bytes) -> None:
    rest = memoryview(line)
    with _writing:
        while rest:
            rest = rest[os.write(_incoming.fileno(), rest) :]


def _await_reply() -> Message:
    for line in _incoming:
        message = wire.decode(line)
        for name in message.get("stale", ()):
            facts.pop(name, None)
        if "do" not in message:
            return message
        _being_served.append(message)
        _turn.release()
        try:
            reply = _serve(message)
        finally:
            _turn.acquire()
        while _being_served[-1] is not message:
            _turn.wait()
        _being_served.pop()
        _write(reply)
        _turn.notify_all()
    raise SystemExit


def _serve(request: Message) -> bytes:
    try:
        reply = wire.encode({"value": handlers[request["do"]](**request["with"])})
    except BaseException as error:
        if isinstance(error, KeyboardInterrupt):
            raise SystemExit(130) from None
        log.debug("A call failed", exc_info=True)
        reply = wire.encode(errors.to_reply(error))
    if os.getpid() != _pid:
        # A module forked, and its copy has come back here. Only one may answer.
        os._exit(0)
    return reply


def _end_with_saltire() -> None:
    """Not even a function that never returns may outlive its job."""
    hang_up = select.poll()
    hang_up.register(_incoming.fileno(), select.POLLHUP)
    hang_up.poll()
    time.sleep(GRACE)
    os._exit(1)
