"""Prove the built-in rules, and fail unless docs/proofs.md lists each one that stays unknown."""

import os
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "proofs.md"


def main() -> int:
    command = [sys.executable, "-m", "glslc", "prove", "-j", str(os.cpu_count() or 1)]
    lines = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8").stdout.splitlines()
    listed = PAGE.read_text(encoding="utf-8").partition("## The built-in rules")[2].splitlines()
    unexpected = [line for line in lines if not line.startswith("PROVED") and line not in listed]
    is_complete = bool(lines) and "multiply by a constant" in lines[-1]
    print(*unexpected, *["glslc prove did not finish"] * (not is_complete), sep="\n")
    return int(bool(unexpected) or not is_complete)


if __name__ == "__main__":
    sys.exit(main())
