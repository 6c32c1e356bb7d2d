"""Time calls and commands, and print rows of Markdown."""

import statistics
import subprocess
import sys
import time

# A child's peak memory starts from its parent's, so a small process stands between.
WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def repeated(measure, patience, most):
    """The median of as many measurements, each (seconds, ...), as fit in `patience` seconds."""
    results = []
    while len(results) < most and sum(result[0] for result in results) < patience:
        results.append(measure())
    return statistics.median_low(results)


def seconds(work, *arguments, patience=1.0, warm=True, **options):
    """A call's time. A first call, which loads code and fills caches, is not counted."""

    def measure():
        start = time.perf_counter()
        work(*arguments, **options)
        return (time.perf_counter() - start,)

    if warm:
        measure()
    return repeated(measure, patience, 25)[0]


def in_turns(calls, rounds=7, patience=0.1):
    """Each call's median time. They take turns, so that a slow spell of the machine hits all."""
    times = [[seconds(call, patience=patience) for call in calls.values()] for _ in range(rounds)]
    return dict(zip(calls, map(statistics.median, zip(*times, strict=True)), strict=True))


def command(*words, patience=6.0, cwd=None):
    """A whole process's seconds, and its peak memory in megabytes."""

    def measure():
        watched = [sys.executable, "-c", WATCHER, *map(str, words)]
        done = subprocess.run(watched, capture_output=True, text=True, cwd=cwd, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        elapsed, kibibytes = map(float, done.stdout.split())
        return elapsed, kibibytes * 1024 / 1e6

    return repeated(measure, patience, 5)


def figure(value):
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.2g}".rstrip(".")


def duration(value):
    return f"{figure(1000 * value)} ms" if value < 0.9995 else f"{value:#.3g}".rstrip(".") + " s"


def ratio(theirs, ours):
    return f"{figure(theirs / ours)}×"


def header(title, first, *others):
    print(f"\n### {title}\n")
    row(first, *others)
    print("|---|" + "--:|" * len(others))


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)
