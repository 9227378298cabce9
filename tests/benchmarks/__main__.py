"""Run every benchmark, or those named: python -m tests.benchmarks [stats commands ...]."""

import subprocess
import sys
from pathlib import Path

for file in sorted(Path(__file__).parent.glob("bench_*.py")):
    name = file.stem.removeprefix("bench_")
    if name in sys.argv[1:] or not sys.argv[1:]:
        print(f"\n== {name} ==", flush=True)
        subprocess.run([sys.executable, "-m", f"tests.benchmarks.{file.stem}"], check=True)
