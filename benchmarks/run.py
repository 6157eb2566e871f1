"""Runs the benchmarks named on the command line, or all of them. Compare ratios, not times."""

import importlib
import os
import sys
import tempfile

BENCHMARKS = (
    "start_up",
    "one_case",
    "whole_class",
    "failing_class",
    "under_load",
    "class_size",
    "review_pages",
    "large_diff",
    "exploring",
)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"no benchmark named {min(unknown)}; choose from {', '.join(BENCHMARKS)}")
    for name in sys.argv[1:] or BENCHMARKS:
        benchmark = importlib.import_module(name)
        print(f"\n{benchmark.__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            benchmark.main()
