"""A master's or a minion's event bus.

Python holds the sockets, so that a thread which waits for an event holds up no other.
Saltire packs and unpacks the messages.
"""

import collections
import fnmatch
import hashlib
import os
import re
import socket
import time
from typing import Any, Callable, Deque, Dict, Iterator, List, Optional, Tuple

from _saltire import dunders
from _saltire.link import ask

Data = Dict[Any, Any]

READ_SIZE = 1 << 18
# In seconds.
WRITE_LIMIT, RETRY = 5, 0.1

MATCHERS: Dict[str, Callable[[str, str], object]] = {
    "startswith": str.startswith,
    "endswith": str.endswith,
    "find": lambda tag, wanted: wanted in tag,
    "regex": lambda tag, wanted: re.match(wanted, tag),
    "fnmatch": fnmatch.fnmatchcase,
}


class SaltEvent:
    def __init__(
        self, node: str, sock_dir: Optional[str] = None, opts: Any = None, listen: bool = True
    ) -> None:
        self.opts = opts or dunders.options
        stem = "master_event"
        if node != "master":
            digest = hashlib.new(self.opts["hash_type"], self.opts["id"].encode())
            stem = "minion_event_" + digest.hexdigest()[:10]
        self._stem = os.path.join(sock_dir or self.opts["sock_dir"], stem)
        self._listener: Optional[socket.socket] = None
        self._sender: Optional[socket.socket] = None
        self._unread = b""
        self._arrived: Deque[Data] = collections.deque()
        self._subscriptions: List[Tuple[str, Optional[str]]] = []
        # Those that a subscription matches, and that were passed over in a wait for another.
        self._kept: List[Data] = []
        if listen:
            self.connect_pub()

    def __enter__(self) -> "SaltEvent":  # noqa: PYI034
        return self

    def __exit__(self, *_error: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        self.close_pub()
        self.close_pull()

    def connect_pub(self, timeout: Optional[float] = None) -> bool:
        self._listener = self._listener or self._connect("pub")
        return self._listener is not None

    def close_pub(self) -> None:
        if self._listener:
            self._listener.close()
        self._listener, self._unread = None, b""

    def close_pull(self) -> None:
        if self._sender:
            self._sender.close()
        self._sender = None

    def subscribe(self, tag: str, match_type: Optional[str] = None) -> None:
        self._subscriptions.append((tag, match_type))

    def unsubscribe(self, tag: str, match_type: Optional[str] = None) -> None:
        if (tag, match_type) in self._subscriptions:
            self._subscriptions.remove((tag, match_type))
        self._kept = list(filter(self._is_subscribed, self._kept))

    def get_event(
        self,
        wait: Optional[float] = 5,
        tag: str = "",
        full: bool = False,
        match_type: Optional[str] = None,
        no_block: bool = False,
        auto_reconnect: bool = False,
    ) -> Optional[Data]:
        """A `wait` of 0 is for ever. It always reconnects to a daemon that has restarted."""
        event = next((it for it in self._kept if self._matches(it, tag, match_type)), None)
        if event:
            self._kept.remove(event)
        deadline = time.monotonic() + (0 if no_block else wait or float("inf"))
        while not event:
            if not self._arrived:
                self._read(min(max(deadline - time.monotonic(), 0), 60))
            while self._arrived and not event:
                candidate = self._arrived.popleft()
                if self._matches(candidate, tag, match_type):
                    event = candidate
                elif self._is_subscribed(candidate):
                    self._kept.append(candidate)
            if not event and time.monotonic() >= deadline:
                return None
        return event if full else event["data"]

    def get_event_noblock(self) -> Optional[Data]:
        return self.get_event(full=True, no_block=True)

    def get_event_block(self) -> Optional[Data]:
        return self.get_event(0, full=True)

    def iter_events(
        self,
        tag: str = "",
        full: bool = False,
        match_type: Optional[str] = None,
        auto_reconnect: bool = False,
    ) -> Iterator[Optional[Data]]:
        while True:
            yield self.get_event(0, tag, full, match_type)

    def fire_event(self, data: Data, tag: str, timeout: Optional[int] = None) -> bool:
        """Says whether the daemon was there to take it."""
        if not str(tag):
            raise ValueError("An event needs a tag")
        limit = dunders.options["max_event_size"]
        message = ask("pack_event", tag=str(tag), data=data, limit=limit)
        # One connection keeps events in order. It may be to a daemon that has restarted since.
        for _ in range(2):
            self._sender = self._sender or self._connect("pull")
            if not self._sender:
                break
            try:
                self._sender.sendall(message)
                return True
            except OSError:
                self.close_pull()
        return False

    def fire_master(self, data: Data, tag: str, timeout: Optional[int] = None) -> bool:
        return self.fire_event({"tag": tag, "data": data}, "fire_master")

    def _connect(self, end: str) -> Optional[socket.socket]:
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(WRITE_LIMIT)
        try:
            connection.connect(f"{self._stem}_{end}.ipc")
        except (FileNotFoundError, ConnectionError):
            connection.close()
            return None
        return connection

    def _read(self, seconds: float) -> None:
        self.connect_pub()
        if not self._listener:
            time.sleep(min(seconds, RETRY))
            return
        self._listener.settimeout(seconds)
        try:
            piece = self._listener.recv(READ_SIZE)
        except (BlockingIOError, socket.timeout):
            return
        except ConnectionError:
            piece = b""
        if piece:
            events, self._unread = ask("unpack_events", stream=self._unread + piece)
            self._arrived.extend(events)
        else:
            self.close_pub()

    def _matches(self, event: Data, tag: str, match_type: Optional[str]) -> object:
        kind = match_type or self.opts.get("event_match_type", "startswith")
        return MATCHERS[kind](event["tag"], tag)

    def _is_subscribed(self, event: Data) -> bool:
        return any(self._matches(event, *subscription) for subscription in self._subscriptions)


class MasterEvent(SaltEvent):
    def __init__(self, sock_dir: str, opts: Any = None, listen: bool = True) -> None:
        super().__init__("master", sock_dir, opts, listen)


class MinionEvent(SaltEvent):
    def __init__(self, opts: Any, listen: bool = True) -> None:
        super().__init__("minion", None, opts, listen)


def get_event(
    node: str,
    sock_dir: Optional[str] = None,
    opts: Any = None,
    listen: bool = True,
    transport: Optional[str] = None,
) -> SaltEvent:
    return SaltEvent(node, sock_dir, opts, listen)


def get_master_event(opts: Any, sock_dir: str, listen: bool = True) -> SaltEvent:
    return MasterEvent(sock_dir, opts, listen)


def tagify(suffix: Any = "", prefix: str = "", base: str = "salt") -> str:
    parts = [base, prefix, *(suffix if isinstance(suffix, (list, tuple)) else [suffix])]
    return "/".join(filter(None, map(str, parts)))
