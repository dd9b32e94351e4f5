"""Records the grains that real Salt gives each host in hosts.yaml.

Run it as root, with the Python of a Salt installation of the reference release. Each host is
a scratch folder that a child process takes as its root; its programs are canned answers.
"""

import codecs
import json
import os
import platform
import shlex
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import yaml
from salt.grains import core, extra, mdadm

HERE = Path(__file__).parent
UNAME_GRAINS = ("kernel", "nodename", "kernelrelease", "kernelversion", "cpuarch")

Host = dict[str, dict[str, str]]
Grains = dict[str, Any]


def write(path: str, text: str) -> None:
    file = Path(path)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


def install(programs: dict[str, str]) -> None:
    """Makes every way in which Salt runs a program give the canned answer."""

    def run_all(command: str | list[str], **_: object) -> Grains:
        words = shlex.split(command) if isinstance(command, str) else command
        if words[0] == "which":
            return {"retcode": int(not Path("/bin", words[1]).exists())}
        answer = programs.get(" ".join([Path(words[0]).name, *words[1:]]))
        return {"retcode": int(answer is None), "stdout": (answer or "").rstrip()}

    class Process:
        def __init__(self, command: list[str], **_: object) -> None:
            self.stdout = run_all(command)["stdout"]

        def communicate(self) -> tuple[bytes, bytes]:
            return self.stdout.encode(), b""

    subprocess.Popen = subprocess.run = Process
    subprocess.check_output = lambda command, **_: Process(command).communicate()[0]
    core.__salt__.update(
        {
            "cmd.run_all": run_all,
            "cmd.run": lambda command: run_all(command)["stdout"],
            "cmd.retcode": lambda command: run_all(command)["retcode"],
            "smbios.get": lambda _: None,
        }
    )
    for command in programs:
        write(f"/bin/{command.split()[0]}", "")


def grains_of(host: Host, root: str) -> Grains:
    os.chroot(root)
    os.chdir("/")
    os.environ["PATH"] = "/bin"
    install(host.get("programs", {}))
    for path, text in host.get("files", {}).items():
        write(path, text)
    core.__opts__ = {}
    grains = core.os_data() | core.kernelparams() | core.dns() | extra.uefi() | mdadm.mdadm()
    if grains["osarch"] == grains["cpuarch"]:
        del grains["osarch"]
    return {name: value for name, value in grains.items() if name not in UNAME_GRAINS}


def record(host: Host) -> Grains:
    with (
        tempfile.TemporaryDirectory() as root,
        ProcessPoolExecutor(1, get_context("fork")) as child,
    ):
        return child.submit(grains_of, host, root).result()


def main() -> None:
    # Python caches these, and could not load them in an empty root.
    tuple(platform.uname())
    codecs.lookup("ascii")
    nothing = record({})
    lines = []
    for name, host in yaml.safe_load((HERE / "hosts.yaml").read_text()).items():
        grains = record(host)
        if host:
            grains = {key: value for key, value in grains.items() if nothing.get(key, ...) != value}
        lines.append(json.dumps({name: grains}) + "\n")
    (HERE / "recorded.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    main()
