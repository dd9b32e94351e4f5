"""Sending jobs to minions, and calling this host's own functions."""

from typing import Any, Dict, Iterator, Optional, Sequence

from _saltire import dunders, master

Data = Dict[str, Any]


class LocalClient:
    """For the master that runs this code, whatever configuration it is given."""

    def __init__(self, c_path: Optional[str] = None, mopts: Any = None, **_tuning: Any) -> None:
        self.opts = mopts or dunders.options

    def __enter__(self) -> "LocalClient":  # noqa: PYI034
        return self

    def __exit__(self, *_error: object) -> None:
        pass

    def destroy(self) -> None:
        """There is no connection to close."""

    def cmd(
        self,
        tgt: Any,
        fun: Any,
        arg: Sequence[Any] = (),
        timeout: Optional[float] = None,
        tgt_type: str = "glob",
        ret: str = "",
        jid: str = "",
        full_return: bool = False,
        kwarg: Optional[Data] = None,
        **kwargs: Any,
    ) -> Data:
        """A minion that does not answer has the result `False`."""
        kwargs.update(expect_minions=True, jid=jid)
        answers = _send(tgt, fun, arg, timeout, tgt_type, ret, kwarg, **kwargs)
        return {
            minion: False if "ret" not in answer else answer if full_return else answer["ret"]
            for minion, answer in answers.items()
        }

    def cmd_iter(self, *args: Any, **kwargs: Any) -> Iterator[Data]:
        """The first answer comes only when all are in."""
        for minion, answer in _send(*args, **kwargs).items():
            yield {minion: answer}

    cmd_iter_no_block = cmd_iter

    def cmd_full_return(self, *args: Any, **kwargs: Any) -> Data:
        return _send(*args, **kwargs)

    def cmd_batch(
        self,
        tgt: Any,
        fun: Any,
        arg: Sequence[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        kwarg: Optional[Data] = None,
        batch: Any = "10%",
        **kwargs: Any,
    ) -> Iterator[Data]:
        kwargs.update(tgt_type=tgt_type, ret=ret, kwarg=kwarg, batch=batch)
        for minion, answer in _send(tgt, fun, arg, **kwargs).items():
            yield {minion: answer["ret"]}

    def run_job(
        self,
        tgt: Any,
        fun: Any,
        arg: Sequence[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        timeout: Optional[float] = None,
        jid: str = "",
        kwarg: Optional[Data] = None,
        **kwargs: Any,
    ) -> Data:
        kwargs.update(asynchronous=True, jid=jid)
        return _send(tgt, fun, arg, timeout, tgt_type, ret, kwarg, **kwargs)

    def cmd_async(
        self,
        tgt: Any,
        fun: Any,
        arg: Sequence[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        jid: str = "",
        kwarg: Optional[Data] = None,
        **kwargs: Any,
    ) -> Any:
        """The job's id, or 0 if no minion matches."""
        job = self.run_job(tgt, fun, arg, tgt_type, ret, jid=jid, kwarg=kwarg, **kwargs)
        return job.get("jid", 0)


def _send(*args: Any, **kwargs: Any) -> Data:
    answers: Data = master.call("cmd", *args, **kwargs)
    return answers


def get_local_client(*args: Any, **kwargs: Any) -> LocalClient:
    return LocalClient(*args, **kwargs)


class Caller:
    """For the minion that runs this code, whatever configuration it is given."""

    def __init__(self, c_path: Optional[str] = None, mopts: Any = None) -> None:
        self.opts = mopts or dunders.options

    def cmd(self, fun: str, *args: Any, **kwargs: Any) -> Any:
        return dunders.functions("modules")[fun](*args, **kwargs)
