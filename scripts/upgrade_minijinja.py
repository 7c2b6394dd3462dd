#!/usr/bin/env python3
"""Moves the MiniJinja pin, and reports what broke and what upstream has mended.

It rewrites the snapshots that depend on MiniJinja, and never a golden. docs/upgrading.md explains the report.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[1]
PIN = re.compile(r'^(minijinja(?:-contrib)? = \{ version = "=)([^"]+)', re.MULTILINE)
ACCEPTED = ROOT / "snapshots/accepted.minijinja.json"
SHOWN = 25


def stop(why: str) -> NoReturn:
    print(f"error: {why}", file=sys.stderr)
    sys.exit(2)


def cargo(*arguments: str, **environment: str) -> "subprocess.CompletedProcess[str]":
    command = ["cargo", *arguments]
    return subprocess.run(command, cwd=ROOT, env=os.environ | environment, stdout=subprocess.PIPE, text=True)


def move_pin(version: str) -> str:
    """Returns the old version. A version that does not resolve leaves the pin where it was."""
    manifest = ROOT / "Cargo.toml"
    before = manifest.read_text(encoding="utf-8")
    pin = PIN.search(before) or stop("Cargo.toml has no exact pin of minijinja")
    manifest.write_text(PIN.sub(lambda found: found[1] + version, before), encoding="utf-8")
    if cargo("update", "--package", "minijinja", "--package", "minijinja-contrib").returncode:
        manifest.write_text(before, encoding="utf-8")
        stop(f"Cargo cannot resolve MiniJinja {version}, so nothing has changed")
    return pin[2]


def check(profile: str, *arguments: str) -> dict[str, Any]:
    done = cargo("run", "--quiet", f"--profile={profile}", "--", "check", "--format=json", *arguments)
    if done.returncode not in (0, 1):
        stop("`check` could not run")
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def accepted_outcomes() -> dict[str, str]:
    groups = json.loads(ACCEPTED.read_bytes())["differences"] if ACCEPTED.exists() else []
    return {trial: outcome for group in groups for trial, outcome in group["trials"].items()}


def section(title: str, trials: list[str], causes: dict[str, str] | None = None) -> None:
    """Lists trials by case, since one construct shows on many models and toggles."""
    by_case = defaultdict(list)
    for trial in trials:
        by_case[trial.split("/", 1)[1].split("[")[0]].append(trial)
    print(f"\n{title}: {len(trials)} trials in {len(by_case)} cases")
    for _, same in sorted(by_case.items(), key=lambda item: -len(item[1]))[:SHOWN]:
        print(f"{len(same):7}  {same[0]}")
        if causes and same[0] in causes:
            print(f"{'':7}  {causes[same[0]]!a:.160}")
    if len(by_case) > SHOWN:
        print(f"{'':7}  and {len(by_case) - SHOWN} more cases")


def causes_of(report: dict[str, Any]) -> dict[str, str]:
    return {failure["trial"]: f"{failure['kind']}: {failure['message']}" for failure in report["failures"]}


def insta_snapshots() -> dict[Path, bytes]:
    return {path: path.read_bytes() for top in ("src", "tests") for path in (ROOT / top).rglob("*.snap")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", help="such as 3.1.0")
    parser.add_argument("filters", nargs="*", help="select trials, as for `check`")
    parser.add_argument("--profile", default="release", help="the Cargo profile that runs the trials")
    arguments = parser.parse_args()
    version, filters, profile = arguments.version, arguments.filters, arguments.profile

    print(f"MiniJinja {move_pin(version)} -> {version}", flush=True)
    if cargo("build", "--quiet", f"--profile={profile}").returncode:
        sys.exit("It no longer compiles. The pin has moved: mend the errors above, and run this again.")

    builtin = check(profile, *filters)
    section("Broken in the built-in renderer", list(causes_of(builtin)), causes_of(builtin))
    if builtin["summary"]["unsupported"]:
        print(f"It also refuses {builtin['summary']['unsupported']} trials.")

    stock = causes_of(check(profile, "--engine=minijinja", *filters))
    before = accepted_outcomes()
    check(
        profile,
        "--engine=minijinja",
        f"--accept=Stock MiniJinja {version} differs from Transformers.",
        *filters,
    )
    after = accepted_outcomes()
    section("Mended upstream", [trial for trial in before if trial not in after])
    section("Broken upstream", [trial for trial in after if trial not in before], stock)
    section(
        "Still wrong upstream, in another way",
        [t for t in after if before.get(t, after[t]) != after[t]],
        stock,
    )

    snapshots = insta_snapshots()
    tests = cargo("test", "--quiet", "--no-fail-fast", "--lib", "--test=cli", INSTA_UPDATE="always")
    rewritten = [path for path, text in insta_snapshots().items() if snapshots.get(path) != text]
    print(
        f"\nSnapshots rewritten: {len(rewritten)}",
        *(path.relative_to(ROOT) for path in rewritten),
        sep="\n  ",
    )
    failed = re.findall(r"^---- (\S+) stdout ----$", tests.stdout, re.MULTILINE)
    print(f"\nTests that fail: {len(failed)}", *failed, sep="\n  ")
    if builtin["failures"] or tests.returncode:
        sys.exit("\nThe upgrade needs work before it is committed.")
    print("\nNothing of ours broke. Review `git diff`, and commit.")


if __name__ == "__main__":
    main()
