"""Run a benchmark against two releases of llvmpipe, and count the faster as the peer in each row.

    micromamba create -y -p MESA -c conda-forge mesalib=26.2.3
    python benchmarks/fastest.py MESA compare.py

The other release is the system's. Neither wins everywhere: 26.2 is several times as fast as 22.3
on compute shaders, and slower on some fragment shaders.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from chart import chart

ROW = re.compile(r"^(\S+).*llvmpipe +([\d.]+) ms +glslc +([\d.]+) ms +([\d.]+)x", re.MULTILINE)


class Row(NamedTuple):
    speedup: float
    peer_ms: float
    own_ms: float


def rows(command: list[str], environment: dict[str, str]) -> dict[str, Row]:
    script = [sys.executable, str(Path(__file__).with_name(command[0])), *command[1:]]
    done = subprocess.run(script, env=os.environ | environment, stdout=subprocess.PIPE, text=True)
    print(done.stdout, flush=True)
    if done.returncode:
        sys.exit("the benchmark failed, or its results disagree")
    found = ROW.findall(done.stdout)
    return {name: Row(float(ratio), float(peer), float(own)) for name, peer, own, ratio in found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--chart", type=Path, help="draw the speed-ups in this SVG file")
    parser.add_argument("mesa", type=Path, help="the prefix in which a newer Mesa is installed")
    parser.add_argument(
        "command", nargs=argparse.REMAINDER, help="compare.py or draw.py, and flags"
    )
    flags = parser.parse_args()
    newer = {
        "__EGL_VENDOR_LIBRARY_FILENAMES": f"{flags.mesa}/share/glvnd/egl_vendor.d/50_mesa.json",
        "LD_LIBRARY_PATH": f"{flags.mesa}/lib",
        "EGL_PLATFORM": "surfaceless",
    }
    releases = {"system": rows(flags.command, {}), "newer": rows(flags.command, newer)}
    speedups = {}
    for name in releases["system"]:
        row, release = min((results[name], release) for release, results in releases.items())
        speedups[name] = row.speedup
        print(
            f"{name:24} {release:6} {row.peer_ms:7.1f} ms {row.own_ms:7.1f} ms {row.speedup:6.2f}x"
        )
    mean, slowest = geometric_mean(speedups.values()), min(speedups.values())
    print(f"geomean {mean:.2f}x the faster llvmpipe, slowest {slowest:.2f}x")
    if flags.chart:
        flags.chart.write_text(chart(speedups), encoding="utf-8")


if __name__ == "__main__":
    main()
