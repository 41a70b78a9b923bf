"""Ray on three hosts, of which one is cut off midway, against a local run.

python benchmarks/ray_hosts.py PHOTOS     (needs the ray extra, Linux, iproute2 and root)

The hosts are network namespaces on one bridge, which reaches nothing else.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import cracktrace

HOSTS = {f"cracktrace{number}": f"10.231.0.{number}" for number in (1, 2, 3)}
SWITCH, HEAD = "cracktrace0", "10.231.0.1:6379"
TABLES = ("images.csv", "cracks.csv", "elements.csv", "defects.csv")
RAY = Path(sys.executable).with_name("ray")


def run_on(host: str, *command: object) -> subprocess.Popen:
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0"}
    inside = ["ip", "netns", "exec", host, *map(str, command)]
    return subprocess.Popen(inside, env=environment, stdout=subprocess.DEVNULL)


def ip(command: str) -> str:
    return subprocess.check_output(["ip", *command.split()], text=True)


@contextmanager
def add_namespace(name: str) -> Iterator[None]:
    ip(f"netns add {name}")
    try:
        ip(f"-n {name} link set lo up")
        yield
    finally:
        for process_id in ip(f"netns pids {name}").split():
            subprocess.run(["kill", "-9", process_id], check=False)
        ip(f"netns delete {name}")


def start_cluster(stack: ExitStack, scratch: Path) -> None:
    stack.enter_context(add_namespace(SWITCH))
    ip(f"-n {SWITCH} link add name switch up type bridge")
    for number, (host, address) in enumerate(HOSTS.items()):
        stack.enter_context(add_namespace(host))
        ip(f"-n {host} link add name wire up type veth peer name {host} netns {SWITCH}")
        ip(f"-n {SWITCH} link set {host} master switch up")
        ip(f"-n {host} address add {address}/24 dev wire")
        role = [f"--address={HEAD}"]
        if not number:
            role = ["--head", "--include-dashboard=false", f"--temp-dir={scratch / 'ray'}"]
        sizes = "--num-cpus=1", "--object-store-memory=200000000"
        if run_on(host, RAY, "start", *role, *sizes, f"--node-ip-address={address}").wait():
            sys.exit(f"Ray did not start on {host}.")


def count_done(out: Path) -> int:
    return len(list(out.glob("masks/**/*.png")))


def main(photos: Path, scratch: Path) -> None:
    local, spread = scratch / "local", scratch / "spread"
    total = cracktrace.inspect_files(photos, local, mm_per_px=1).inspected
    head, _, lost = HOSTS
    with ExitStack() as stack:
        start_cluster(stack, scratch)
        options = "--out", spread, "--mm-per-px", 1, "--ray", HEAD
        command = run_on(head, sys.executable, "-m", "cracktrace", "inspect", photos, *options)
        while command.poll() is None and count_done(spread) < total / 2:
            time.sleep(0.2)
        ip(f"-n {lost} link set wire down")
        print(f"{lost} was cut off after {count_done(spread)} of {total} photos.")
        print(f"The run ended with status {command.wait()}.")
    for name in TABLES:
        is_equal = (local / name).read_bytes() == (spread / name).read_bytes()
        print(name, "is the same" if is_equal else "DIFFERS")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).absolute(), Path(folder))
