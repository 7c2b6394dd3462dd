"""Runs chatparity and its peers side by side, and prints the ratios as a Markdown table.

It needs Cargo and Python 3.11 or later on Linux or macOS, and builds or installs the rest under --work.
It exits with 1 if two sides that should give the same output do not.
"""

import argparse
import os
import sys
import time
from pathlib import Path

import sections
from measure import Comparison, markdown
from workbench import ROOT, Workbench, say

SECTIONS = {section.__name__: section for section in sections.ALL}
SIZES = {"small": [sections.SMALL], "large": [sections.LARGE], "both": [sections.SMALL, sections.LARGE]}


def absolute(path: str) -> Path:
    # A virtual environment's Python is a link, which must not be followed.
    return Path(path).absolute()


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:8}{section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"sections:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("sections", nargs="*", metavar="SECTION", help="what to run; by default, everything")
    add("--size", choices=list(SIZES), default="both", help="which of each section's two inputs to run")
    add("--scale", type=float, default=1, help="multiplies the counts of conversations and images")
    add("--whole", action="store_true", help="run Transformers' `encode` loop on all the large input")
    add("--data", type=absolute, help="JSON Lines or a JSON array to use in place of generated conversations")
    add("--model", default="HuggingFaceTB/SmolLM3-3B", help="the Hub id or folder whose tokenizer is used")
    add("--python", type=absolute, help="a Python that has scripts/reference/requirements-torch.txt")
    add("--binary", type=absolute, help="a chatparity binary to time, in place of a release build")
    add("--work", type=absolute, default=ROOT / "target/bench", help="where builds and data are kept")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"no section is called {unknown[0]}; they are {', '.join(SECTIONS)}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "TOKENIZERS_PARALLELISM": "false"}
    arguments.work.mkdir(parents=True, exist_ok=True)
    bench = Workbench(
        folder=arguments.work,
        given_binary=arguments.binary,
        given_python=arguments.python,
        tokenizer_model=arguments.model,
        data_file=arguments.data,
        scale=arguments.scale,
        whole=arguments.whole,
    )
    comparisons: list[Comparison] = []
    try:
        for name in arguments.sections or SECTIONS:
            for size in SIZES[arguments.size]:
                start = time.perf_counter()
                comparisons += SECTIONS[name](bench, size)
                say(f"{name}, {size.name}: {time.perf_counter() - start:.0f} s")
    finally:
        print(markdown(comparisons))
    sys.exit(any(comparison.agree is False for comparison in comparisons))


if __name__ == "__main__":
    main()
