"""Time strlib beside the usual tools, and print the table in docs/speed.md.

    python benchmarks/speed.py [SECTION ...]

It needs SemRel, Linux (for peak memory), an idle machine, 3 GB of disk and about 20 minutes.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import inputs
import lexical_rival
import numpy as np
import rivals

import strlib
from strlib.analyses.ablations import ablate
from strlib.ngrams import SATLAB
from strlib.runner.plan import Request, plan

BIN = Path(sys.executable).parent
RIVALS = {"satlab": rivals.satlab, "satlab-tfidf": rivals.tfidf, "lexical": lexical_rival.lexical}


def seconds(work, *arguments):
    """The median of up to nine runs, as many as fit in about five seconds."""
    times = []
    while len(times) < 9 and sum(times) < 5:
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def row(work, rival, ours, theirs, unit="s"):
    def figure(value):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    cells = work, f"{figure(ours)} {unit}", rival, f"{figure(theirs)} {unit}"
    print("|", " | ".join(cells), f"| {figure(theirs / ours)}× |", flush=True)


def score(system, texts):
    strlib.relatedness(texts[0][:50], texts[1][:50], system)  # Load the compiled kernels.
    return seconds(strlib.relatedness, *texts, system)


def shell(*command, cwd=None):
    subprocess.run(
        list(map(str, command)),
        check=True,
        cwd=cwd,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1000


def growth(work, texts):
    work(texts[0][:50], texts[1][:50])
    Path("/proc/self/clear_refs").write_text("5")  # Resets this process's peak.
    before = megabytes("VmRSS")
    work(*texts)
    return megabytes("VmHWM") - before


def peak_growth(work, texts):
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        return fresh.apply(growth, (work, texts))


def scoring(_):
    texts = inputs.semrel_texts()
    for system, rival in RIVALS.items():
        name = f"`{system}`, SemRel's 25,726 pairs"
        row(name, "`TfidfVectorizer`", score(system, texts), seconds(rival, *texts))
        if system == "satlab":
            row(name, "`HashingVectorizer`", score(system, texts), seconds(rivals.hashing, *texts))
        else:
            ours = peak_growth(partial(strlib.relatedness, system=system), texts)
            row(f"`{system}`, added memory", "the same", ours, peak_growth(rival, texts), "MB")


def million(_):
    texts = inputs.grown_texts(1_000_000)
    ours, theirs = score("satlab", texts), seconds(rivals.hashing, *texts)
    row("`satlab`, 1,000,000 pairs", "`HashingVectorizer`", ours, theirs)


def shapes(_):
    for name, texts in {
        "20-character Latin texts": inputs.invented("Latin", 20, 50_000),
        "10,000-character Cyrillic texts": inputs.invented("Cyrillic", 10_000, 100),
        "40-character Han texts": inputs.invented("Han", 40, 15_000),
        "200 sentences, much repeated": inputs.invented("Latin", 80, 15_000, distinct=200),
    }.items():
        for system, rival in RIVALS.items():
            row(
                f"`{system}`, {name}",
                "`TfidfVectorizer`",
                score(system, texts),
                seconds(rival, *texts),
            )
    short, long = (inputs.invented("Latin", n, 4_000_000 // n) for n in (10_000, 1_000_000))
    for system in ("satlab", "lexical"):
        name = f"`{system}`, 8 texts of 1,000,000 characters"
        row(name, "itself on 800 of 10,000", score(system, long), score(system, short))


def statistics(_):
    pairs = strlib.load("semrel", "eng", "test")
    texts, gold = (pairs.text1.tolist(), pairs.text2.tolist()), pairs.score.to_numpy()
    both = strlib.relatedness(*texts), gold
    ablate(SATLAB, pairs.head(50))
    ours, theirs = seconds(strlib.spearman, *both), seconds(rivals.bootstrap, *both)
    row("10,000-resample interval, 2,600 pairs", "`scipy.stats.bootstrap`", ours, theirs)
    ours, theirs = seconds(ablate, SATLAB, pairs), seconds(rivals.ablations, *texts, gold)
    row("Ablation table with intervals, 2,600 pairs", "scikit-learn and scipy", ours, theirs)


def command_line(folder):
    script = Path(__file__).with_name("rival_script.py")
    for count in (10, 1_000_000):
        file = inputs.write_csv(folder, count)
        ours = seconds(shell, BIN / "strlib", "score", file)
        theirs = seconds(shell, sys.executable, script, file)
        row(f"`strlib score`, {count:,} pairs", "pandas and `HashingVectorizer`", ours, theirs)


def streaming(folder):
    small, large = (inputs.write_csv(folder, count) for count in (1_000_000, 10_000_000))
    # A small parent, since a child's peak starts from its parent's.
    watch = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[2:], check=True);"
        "open(sys.argv[1], 'w').write(str(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss))"
    )
    command = sys.executable, "-c", watch, folder / "peak", BIN / "strlib", "score"
    theirs, ours = 10 * seconds(shell, *command, small), seconds(shell, *command, large)
    peak = int((folder / "peak").read_text()) / 1000
    row(
        f"`strlib score`, 10,000,000 pairs (peak {peak:.0f} MB)",
        "10 × itself at 1,000,000",
        ours,
        theirs,
    )


def notebooks(folder):
    def loop():
        for job in plan(Request("semrel", out=folder / "loop")).jobs:
            words = [
                w
                for name, value in job.parameters.items()
                if value != ""
                for w in ("-p", name, value)
            ]
            shell(BIN / "papermill", job.notebook.path, folder / "out.ipynb", *words, cwd=folder)

    command = BIN / "strlib", "run", "semrel", "--out", folder / "study"
    first = seconds(shell, *command)
    row("`strlib run semrel`", "a loop of papermill", first, seconds(loop))
    row("The same again, unchanged", "its first run", seconds(shell, *command), first)


def own_file(folder):
    small, large = (
        seconds(shell, BIN / "strlib", "run", inputs.write_csv(folder, n), "--out", folder / str(n))
        for n in (10_000, 100_000)
    )
    row("`strlib run FILE`, 100,000 pairs", "10 × itself at 10,000", large, 10 * small)


if __name__ == "__main__":
    every = [scoring, million, shapes, statistics, command_line, streaming, notebooks, own_file]
    sections = {section.__name__: section for section in every}
    if unknown := set(sys.argv[1:]) - sections.keys():
        sys.exit(f"unknown section {min(unknown)}; choose from: {', '.join(sections)}")
    print(f"{os.cpu_count()} cores\n")
    print("| Work | strlib | Beside | Theirs | Ratio |\n|---|--:|---|--:|--:|")
    for name in sys.argv[1:] or sections:
        with tempfile.TemporaryDirectory() as scratch:
            sections[name](Path(scratch))
