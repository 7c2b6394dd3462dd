"""Runs a program and notes what it cost, and prints the comparisons."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]

# A quick program is run this long in all, and its median run counts.
LEAST_SECONDS = 1.0

# Linux counts the memory of a parent in its child's peak, so a bare Python starts each program.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
costs = usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss
open(sys.argv[1], "w").write(" ".join(map(str, (os.waitstatus_to_exitcode(status), *costs))))
"""


@dataclass
class Run:
    """One whole process, with its threads and its children."""

    cpu: float
    wall: float
    megabytes: float
    stdout: bytes

    def json(self) -> Any:
        return json.loads(self.stdout)


def run(command: Command, stdin: Path | None = None, *, may_find_faults: bool = False) -> Run:
    with tempfile.NamedTemporaryFile("r") as costs, open(stdin or os.devnull, "rb") as source:
        launch = [sys.executable, "-S", "-c", LAUNCHER, costs.name, *command]
        done = subprocess.run(launch, stdin=source, capture_output=True, check=False)
        status, cpu, wall, peak = map(float, costs.read().split() or ["-1"] * 4)
    if status != 0 and not (may_find_faults and status == 1):
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr.decode(errors='replace')}")
    return Run(cpu, wall, peak / (1e6 if sys.platform == "darwin" else 1e3), done.stdout)


def median_run(command: Command, stdin: Path | None = None, *, may_find_faults: bool = False) -> Run:
    """Fills the caches with one run, unless it is slow, and then gives the median of at least three."""
    runs = [run(command, stdin, may_find_faults=may_find_faults)]
    if runs[0].wall > 5 * LEAST_SECONDS:
        return runs[0]
    start = time.perf_counter()
    while len(runs) < 4 or time.perf_counter() - start < LEAST_SECONDS:
        runs.append(run(command, stdin, may_find_faults=may_find_faults))
    return sorted(runs[1:], key=lambda each: each.wall)[(len(runs) - 1) // 2]


@dataclass
class Comparison:
    work: str
    against: str
    ours: float
    theirs: float
    # Whether both sides gave the same output; None where they are not meant to.
    agree: bool | None
    unit: str = "CPU"
    target: float | None = None
    note: str = ""

    def cells(self) -> list[str]:
        ratio = self.theirs / self.ours
        target = f"{self.target:g}x {'met' if ratio >= self.target else 'MISSED'}" if self.target else ""
        agree = {True: "same", False: "DIFFERS", None: ""}[self.agree]
        amounts = [self.amount(self.ours), self.amount(self.theirs)]
        return [self.work, self.against, *amounts, f"{ratio:.2f}x", target, agree, self.note]

    def amount(self, value: float) -> str:
        if self.unit == "MB":
            return f"{value:.0f} MB"
        scale, name = (1e6, "µs") if value < 1e-3 else (1e3, "ms") if value < 1 else (1, "s")
        return f"{value * scale:.3g} {name} {self.unit}"


def markdown(comparisons: list[Comparison]) -> str:
    header = ["Work", "Against", "Ours", "Theirs", "Ratio", "Target", "Output", "Note"]
    rows = [header, ["---"] * len(header), *(comparison.cells() for comparison in comparisons)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
