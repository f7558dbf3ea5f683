"""Every timing, one after another: python -m benchmarks CORPUS

CORPUS has one to five stars in `label`. Each part also runs alone, with options, as `python -m benchmarks.NAME`.
"""

import subprocess
import sys
from pathlib import Path

import typer

PARTS = (
    ["commands"],
    ["commands", "--only", "order", "--words", "0", "--size", "100000", "--size", "1000000"],
    ["growth"],
    ["topics"],
    ["refit"],
    ["refit", "--labels", "50000"],
    ["encoder", "speed"],
    ["saved_model"],
    ["files"],
    ["simulation"],
    ["serving"],
    ["projects"],
    ["growth", "--live"],
    ["export"],
    ["reorder"],
    ["finish"],
)


def main(corpus: Path) -> None:
    for name, *flags in PARTS:
        print(f"== {' '.join([name, *flags])}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", corpus, *flags], check=True)


if __name__ == "__main__":
    typer.run(main)
