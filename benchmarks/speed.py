"""Time strlib beside other tools, and print the tables in docs/speed.md.

    pip install -r benchmarks/requirements.txt
    python benchmarks/speed.py [SECTION ...]

It needs SemRel, Linux (for peak memory), an idle machine and 4 GB of disk. The slow sections,
`comparison` and `study`, run only when they are named, or with `all`.
"""

import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import polars as pl
import rivals
from measuring import command, duration, figure, header, in_turns, ratio, row, seconds
from polars_rival import DICE
from scipy.stats import spearmanr

import strlib
from strlib.runner.plan import Request, plan

BIN = Path(sys.executable).parent
SYSTEMS = ["overlap", "satlab", "lexical", "satlab-tfidf"]
PEER = "polars-ds"


def scorers(pairs):
    """A call for each tool, which starts from the columns that are native to it."""
    frame = pl.from_pandas(pairs[["text1", "text2"]]).rechunk()
    lists = pairs.text1.tolist(), pairs.text2.tolist()
    ours = {f"`{s}`": partial(strlib.relatedness, pairs.text1, pairs.text2, s) for s in SYSTEMS}
    return ours | {
        PEER: lambda: frame.select(DICE).to_series(),
        "RapidFuzz": partial(rivals.token_set_ratio, *lists),
        "scikit-learn": partial(rivals.satlab, *lists),
    }


def scoring(_):
    title = f"Speed and accuracy on SemRel's {len(inputs.labelled()):,} pairs"
    header(title, "Tool", "Time", f"Beside {PEER}", "Beside RapidFuzz", "Mean Spearman")
    calls = scorers(inputs.labelled())
    slowest = calls.pop("scikit-learn")
    times = in_turns(calls, patience=0.3) | {"scikit-learn": seconds(slowest, warm=False)}
    tests = [strlib.load("semrel", language, "test") for language in inputs.LANGUAGES]
    for name, own in times.items():
        mean = np.mean([spearmanr(scorers(pairs)[name](), pairs.score)[0] for pairs in tests])
        ratios = ratio(times[PEER], own), ratio(times["RapidFuzz"], own)
        row(name, duration(own), *ratios, f"{mean:.3f}")


def shapes(_):
    names = [*(f"`{system}`" for system in SYSTEMS), "RapidFuzz"]
    header(f"Other scripts and lengths, beside {PEER}", "Texts", "Pairs", PEER, *names)
    english, arabic = inputs.labelled("eng"), inputs.labelled("arb", "arq", "ary")
    for name, pairs in {
        "English sentences": english,
        "Arabic sentences": arabic,
        "Ethiopic sentences": inputs.labelled("amh"),
        "Devanagari and Telugu sentences": inputs.labelled("hin", "mar", "tel"),
        "Han, 30 characters, invented": inputs.han(30, 20_000),
        "Latin, 20 characters, invented": inputs.invented("Latin", 20, 50_000),
        "English, 15 sentences joined": inputs.joined(english, 15),
        "Arabic, 15 sentences joined": inputs.joined(arabic, 15),
        "Cyrillic, 10,000 characters, invented": inputs.invented("Cyrillic", 10_000, 100),
        "Latin, 1,000,000 characters, invented": inputs.invented("Latin", 1_000_000, 10),
    }.items():
        calls = scorers(pairs)
        times = in_turns({tool: calls[tool] for tool in [PEER, *names]}, rounds=3)
        ratios = (ratio(times[PEER], times[tool]) for tool in names)
        row(name, f"{len(pairs):,}", duration(times[PEER]), *ratios)


FILES = [(10, "CSV", ["satlab"]), (10**6, "CSV", SYSTEMS[:3]), (10**6, "Parquet", ["satlab"])]


def command_line(folder, jobs=FILES):
    title = "`strlib score`, from a file to CSV"
    header(title, "Work", "Time", "Peak memory", PEER, "Its peak memory", "Ratio")
    script, out = Path(__file__).with_name("polars_rival.py"), folder / "out.csv"
    for count, form, systems in jobs:
        file = inputs.write_csv(folder, count)
        if form == "Parquet":
            pl.scan_csv(file).sink_parquet(file := file.with_suffix(".parquet"))
        theirs, their_peak = command(sys.executable, script, file, out)
        for system in systems:
            ours, peak = command(BIN / "strlib", "score", file, "--system", system, "-o", out)
            sides = duration(ours), f"{peak:,.0f} MB", duration(theirs), f"{their_peak:,.0f} MB"
            row(f"`{system}`, {count:,} pairs of {form}", *sides, ratio(theirs, ours))


def streaming(folder):
    command_line(folder, [(10_000_000, "CSV", ["satlab"])])


def beside(title):
    header(title, "Work", "strlib", "Beside", "Theirs", "Ratio")
    return lambda work, ours, rival, theirs: row(
        work, duration(ours), rival, duration(theirs), ratio(theirs, ours)
    )


def statistics(folder):
    show, pairs = beside("Intervals"), strlib.load("semrel", "eng", "test")
    both = strlib.relatedness(pairs.text1, pairs.text2), pairs.score.to_numpy()
    ours = seconds(strlib.spearman, *both, texts=(pairs.text1, pairs.text2))
    theirs = seconds(rivals.bootstrap, *both, warm=False, patience=6)
    show(f"An interval on {len(pairs):,} pairs", ours, "`scipy.stats.bootstrap`", theirs)
    ours = seconds(strlib.pearson, *both, texts=(pairs.text1, pairs.text2))
    theirs = seconds(rivals.bootstrap, *both, statistic=rivals.pearson, warm=False, patience=6)
    show("The same for Pearson's correlation", ours, "`scipy.stats.bootstrap`", theirs)
    growth("`evaluate` on 200 languages", "50", *map(time_of_a_task, (200, 50)))
    many, few = (strlib.evaluate(*inputs.task(5, teams), resamples=1000) for teams in (40, 20))
    growth(
        "`pairwise` of 40 systems, which has 4.1× the rows",
        "20",
        seconds(many.pairwise),
        seconds(few.pairwise),
    )
    times = []
    for count in (26_000, 260_000):
        gold, predictions = inputs.write_csv(folder, count), folder / "predictions.csv"
        command(BIN / "strlib", "score", gold, "-o", predictions, patience=0.01)
        times.append(command(BIN / "strlib", "evaluate", gold, predictions)[0])
    growth("`strlib evaluate GOLD PRED` on 260,000 pairs", "26,000", *reversed(times))


def growth(work, smaller, large, small):
    ratio = f"{figure(large / small)}× as long"
    row(work, duration(large), f"itself on {smaller}", duration(small), ratio)


def time_of_a_task(languages):
    return seconds(strlib.evaluate, *inputs.task(languages, teams=5), resamples=1000)


def calls(folder):
    header("The other calls", "Call", "100 pairs", f"{len(inputs.labelled()):,} pairs")
    sizes, path = (inputs.labelled("eng").head(100), inputs.labelled()), folder / "kept.model"
    text1, text2 = sizes[0].text1.iloc[0], sizes[0].text2.iloc[0]

    def time_each(pairs):
        table = pairs.drop(columns="pair_id")
        yield "`evaluate`, four systems", seconds(strlib.evaluate, SYSTEMS, table)
        for name in SYSTEMS[2:]:
            model = strlib.fit(name, pairs)
            for call, work in {
                "`fit`": partial(strlib.fit, name, pairs),
                "`save`": partial(model.save, path),
                "the fitted model on all": partial(
                    strlib.relatedness, pairs.text1, pairs.text2, model
                ),
                "the fitted model on one pair": partial(
                    strlib.relatedness, [text1], [text2], model
                ),
                "its file on one pair": partial(strlib.relatedness, [text1], [text2], path),
                "`explain` with the model": partial(strlib.explain, text1, text2, model),
                "`explain` with `among`": partial(strlib.explain, text1, text2, name, pairs),
            }.items():
                yield f"`{name}`: {call}", seconds(work, patience=0.3)

    for (call, small), (_, large) in zip(*(list(time_each(pairs)) for pairs in sizes), strict=True):
        row(call, duration(small), duration(large))


def comparison(_):
    show = beside("A paper's table")
    ours = seconds(
        strlib.evaluate,
        list(rivals.SYSTEMS),
        "semrel",
        inputs.LANGUAGES,
        "test",
        "overlap",
        patience=3,
    )

    def by_hand():
        rivals.evaluate([strlib.load("semrel", code, "test") for code in inputs.LANGUAGES])

    work = "Five systems in 11 languages, with intervals"
    show(work, ours, "scikit-learn and scipy", seconds(by_hand, warm=False))


def study(folder):
    show, run = beside("The study"), (BIN / "strlib", "run", "semrel", "--out", folder / "study")
    first, loop = command(*run, patience=0.01)[0], 0
    for job in plan(Request("semrel", out=folder / "loop")).jobs:
        words = job.notebook.path, folder / "out.ipynb", "-y", json.dumps(job.parameters)
        loop += command(BIN / "papermill", *words, patience=0.01, cwd=folder)[0]
    show("`strlib run semrel`", first, "a loop of papermill", loop)
    show("The same again, unchanged", command(*run)[0], "its first run", first)


if __name__ == "__main__":
    quick = [scoring, shapes, command_line, streaming, statistics, calls]
    sections = {section.__name__: [section] for section in [*quick, comparison, study]}
    sections["all"] = [*quick, comparison, study]
    if unknown := set(sys.argv[1:]) - sections.keys():
        sys.exit(f"unknown section {min(unknown)}; choose from: {', '.join(sections)}")
    print(f"Measured on {os.cpu_count()} cores.")
    for section in [each for name in sys.argv[1:] for each in sections[name]] or quick:
        with tempfile.TemporaryDirectory() as scratch:
            section(Path(scratch))
