"""The runner, on a toy notebook that starts quickly."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from publish import mark_as_ours

from strlib import StrlibError
from strlib.cli import main
from strlib.progress import progress

SENTENCE = "Ünal's <b>ferry</b> & crew left the harbour at noon"
PAIRS = f"text1,text2,score\n{SENTENCE},the cat,3\na dog,one boat,1\n"
RUN = ["run", "my corpus", "--notebooks", "bundled/toy.ipynb"]
AS_BUNDLED = """
import pathlib, sys, strlib.cli, strlib.runner.notebook
strlib.runner.notebook.NOTEBOOKS = pathlib.Path("bundled").resolve()
sys.exit(strlib.cli.main())
"""
COMMAND = [sys.executable, "-c", AS_BUNDLED, *RUN]
NO_TEXT = "-p", "show_text", "false"
DEFAULTS = """corpus = ""
language = "aa"
code = ""
flag = True
systems = ""
submissions = ""
show_text = False
out = "by hand"
"""
TOY = """
import html, os, sys, time
from pathlib import Path
Path(f"{language}.pids").write_text(f"{os.getpid()} {os.getppid()}")
with open("started.log", "a") as log:
    log.write(language + "\\n")
results = Path(out, "results")
results.mkdir(parents=True, exist_ok=True)
Path(out, "figures").mkdir(exist_ok=True)
Path(out, "figures", "toy.png").write_text(language)
(results / "toy.csv").write_text(f"language,code,flag\\n{language},{code},{flag}\\n")
text = Path(corpus, f"{language}.csv").read_text("utf-8") if corpus else ""
if show_text:
    display({"text/html": html.escape(text).replace("arbo", "<mark>arbo</mark>")}, raw=True)
while Path(f"{language}.wait").exists():
    time.sleep(0.05)
if Path(f"{language}.die").exists():
    os._exit(1)
assert not Path(f"{language}.fail").exists(), "told to"
print(language, sys.prefix == os.environ["TOY_PREFIX"])
"""


def write_notebook(path, *sources, defaults=DEFAULTS, **metadata):
    cells = [new_markdown_cell("# A <b>toy</b>?"), *map(new_code_cell, [defaults, *sources])]
    cells[1].metadata.tags = ["parameters"]
    metadata["kernelspec"] = {"name": "someone-elses", "display_name": "Gone", "language": "python"}
    Path(path).parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=cells, metadata=metadata), path)
    mark_as_ours(Path(path))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOY_PREFIX", sys.prefix)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr("strlib.runner.notebook.NOTEBOOKS", tmp_path / "bundled")
    (tmp_path / "my corpus").mkdir()
    for language in ("aa", "bb", "cc"):
        (tmp_path / "my corpus" / f"{language}.csv").write_text(PAIRS, "utf-8")
    write_notebook("bundled/toy.ipynb", TOY)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "runs" / "my-corpus"


@pytest.fixture
def go(tmp_path, capsys):
    def go(*options, languages="aa", notebook="bundled/toy.ipynb", status=0):
        """Run, and return the languages that were executed."""
        log = tmp_path / "started.log"
        log.write_text("")
        returned = main([*RUN[:-1], notebook, "--languages", languages, *options])
        go.said, go.warned = capsys.readouterr()
        assert returned == status, go.warned
        return sorted(log.read_text().split())

    return go


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.name for path in files if text.encode() in path.read_bytes())


def add_cell(path, source):
    notebook = nbformat.read(path, 4)
    notebook.cells.append(new_markdown_cell(source))
    nbformat.write(notebook, path)


def test_a_users_copy_or_edit_among_our_notebooks_always_runs(go):
    shutil.copy("bundled/toy.ipynb", "bundled/mine.ipynb")
    assert [go(notebook="bundled/mine.ipynb") for _ in range(2)] == [["aa"]] * 2
    toy = Path("bundled/toy.ipynb")
    toy.write_text(toy.read_text().replace("told to", "asked to"))
    assert [go(), go()] == [["aa"]] * 2


def test_only_what_changed_runs_again(go, tmp_path, out, monkeypatch):
    assert go(languages="aa,bb") == ["aa", "bb"]
    shutil.rmtree(out / "results")
    assert go(languages="aa,bb") == []
    assert len(pd.read_csv(out / "results/toy.csv")) == 2
    (tmp_path / "my corpus/bb.csv").write_text(PAIRS.replace("3", "4"), "utf-8")
    assert go(languages="aa,bb") == ["bb"]
    assert go("--force") == ["aa"]
    out.rename(out.with_name("moved"))
    assert go("--out", "runs/moved") == []
    out.with_name("moved").rename(out)
    add_cell("bundled/toy.ipynb", "More")
    assert go() == ["aa"]
    monkeypatch.setattr("strlib.runner.fingerprint.PACKAGE", tmp_path / "bundled")
    assert go() == ["aa"]


def test_an_unchanged_rerun_imports_no_heavy_library(go):
    go()
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "--languages", "aa"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "0 executed" in done.stdout
    assert not {"matplotlib", "papermill", "nbconvert"} & set(done.stderr.split())


def test_users_code_always_runs_again(go):
    Path("toy_system.py").write_text("class Toy:\n    def predict(self, a, b): ...\n")
    write_notebook("mine.ipynb", TOY)
    for _ in range(2):
        assert go("--system", "toy_system:Toy") == ["aa"]
        assert go(notebook="mine.ipynb") == ["aa"]
    built_in = "--system", "satlab(longest=3, shortest=2)"
    assert (go(*built_in), go(*built_in)) == (["aa"], [])


@pytest.mark.neural
def test_an_encoders_revision_and_precision_are_in_the_key(go, monkeypatch):
    settings = {"revision": "one", "precision": "float32"}
    monkeypatch.setattr("strlib.systems.cosine.Cosine.settings", lambda self: dict(settings))
    assert (go("--system", "cosine"), go("--system", "cosine")) == (["aa"], [])
    for change in ({"revision": "two"}, {"precision": "bfloat16"}):
        settings |= change
        assert go("--system", "cosine") == ["aa"]


def test_a_file_that_a_parameter_names_is_in_the_key(go):
    for text, executed in [("one", ["aa"]), ("one", []), ("two", ["aa"])]:
        Path("board.csv").write_text(text)
        assert go("-p", "code", "board.csv") == executed


def test_earlier_results_outlast_a_different_run_and_a_failed_one(go, out):
    go()
    go("-p", "code", "007", "-p", "flag", "false")
    assert (out / "results/toy.csv").read_text() == "language,code,flag\naa,007,False\n"
    Path("aa.fail").touch()
    go("--force", status=1)
    assert go() == []
    assert (out / "results/toy.csv").read_text() == "language,code,flag\naa,,True\n"


def test_a_partial_run_shows_only_its_own_results_and_loses_nothing(go, out):
    go(languages="aa,bb")
    (out / "figures/mine.png").write_text("a user's file")
    add_cell(out / "notebooks/toy/aa.ipynb", "My note")
    go(languages="bb")
    assert pd.read_csv(out / "results/toy.csv").language.tolist() == ["bb"]
    assert sorted(path.name for path in (out / "figures").rglob("*")) == [
        *("bb", "mine.png", "toy", "toy.png")
    ]
    assert "aa.html" not in (out / "index.html").read_text("utf-8")
    assert holding(out, "My note") == ["aa.ipynb"]
    assert "Kept notebooks/toy/aa.ipynb" in go.said
    assert go(languages="aa,bb") == []


def test_an_edited_file_is_kept_beside_the_new_one(go, out):
    go()
    for code in "12":
        add_cell(out / "notebooks/toy/aa.ipynb", f"Note {code}")
        (out / "index.html").write_text(f"Note {code}")
        go("-p", "code", code)
        assert f"Kept notebooks/toy/aa.ipynb as aa.kept-{code}.ipynb" in go.said
    for code in "12":
        assert holding(out, f"Note {code}") == [f"aa.kept-{code}.ipynb", f"index.kept-{code}.html"]
    go()
    assert "Kept" not in go.said


@pytest.mark.parametrize("own", ["results/scores.csv", ".jobs/results/scores.csv"])
def test_a_folder_of_someones_own_work_is_refused_though_it_has_jobs(go, out, own):
    (out / ".jobs").mkdir(parents=True)
    (out / own).parent.mkdir()
    (out / own).write_text("mine")
    go(status=1)
    assert "was not made by a run" in go.warned
    assert (out / own).read_text() == "mine"


def test_a_folder_of_the_first_release_reruns_with_nothing_lost(go, out):
    originals = {
        "notebooks/toy/aa.ipynb": "toy/aa/notebook.ipynb",
        "notebooks/toy/bb.html": "toy/bb/notebook.html",
        "figures/toy/aa/toy.png": "toy/aa/figures/toy.png",
        "results/toy.csv": "results/toy.csv",
    }
    files = {name: f"{name} {SENTENCE}" for name in originals}
    files |= {f".jobs/{original}": files[name] for name, original in originals.items()}
    outcome = json.dumps({"key": "0", "status": "done", "message": "", "files": []})
    files |= {f".jobs/toy/{language}/outcome.json": outcome for language in ("aa", "bb")}
    files |= {".jobs/shown.json": json.dumps(list(originals)), "index.html": "My index"}
    for name, text in (files | {"notebooks/toy/aa.ipynb": "My note"}).items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text, "utf-8")
    go()
    assert holding(out, "My ") == ["aa.kept-1.ipynb", "index.kept-1.html"]
    assert go.said.count("Kept") == 2
    assert not (out / "notebooks/toy/bb.html").exists()
    assert (out / ".jobs/toy/bb/notebook.html").exists()
    go(*NO_TEXT, status=1)  # It names the two files that it kept.
    assert not holding(out, "crew left")


def test_a_run_without_text_removes_ours_and_names_a_users(go, out):
    go(languages="bb")
    go()
    assert len(holding(out, "crew left")) == 6
    add_cell(out / "notebooks/toy/aa.ipynb", "My note")
    go(*NO_TEXT, status=1)
    assert "not safe to share" in go.warned
    assert "aa.kept-1.ipynb" in go.warned
    assert holding(out, "crew left") == ["aa.kept-1.ipynb"]
    (out / "notebooks/toy/aa.kept-1.ipynb").unlink()
    (out / ".DS_Store").touch()
    assert go(*NO_TEXT) == []
    for name in ("plot.png", ".ipynb_checkpoints/aa-checkpoint.ipynb"):
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_text("mine")
        go(*NO_TEXT, status=1)
        assert name in go.warned
        assert (out / name).exists()


STUDY = """
import matplotlib.pyplot as plt
from strlib.study import Study
from strlib.study.highlight import pair_table
from strlib.study.narrative import listing, say, table
study = Study("mine", corpus, language, out=out)
pairs = study.experiment.pairs
"""


def test_a_run_without_text_keeps_only_what_the_helpers_showed_or_saved(go, out):
    kept = [
        "say('Said', 'aloud'); table(pairs[['pair_id']].assign(band='Tabled'.upper()))",
        "study.save(pairs[['pair_id']], 'ids'); study.show(plt.subplots()[1], 'blank')",
        "pair_table(pairs, False, pair_id='Paired'.upper())",
        "study.evaluate({'Judged'.upper(): 'satlab'})",
    ]
    withheld = [
        "print('gold', 3 * 0.25); print(pairs.text1[0][::2], file=sys.stderr)",
        "pairs.head()",
        "plt.plot(pairs.score);",
        "pairs.to_csv(results / 'pairs.csv'); pairs.to_pickle(Path(out, 'figures', 'p.png'))",
        "study.save(pairs[['pair_id']], 'later'); pairs.to_csv(results / 'later.csv')",
    ]
    write_notebook("mine.ipynb", TOY, STUDY, *kept, *withheld)
    go(*NO_TEXT, notebook="mine.ipynb")
    cells = nbformat.read(out / "notebooks/mine/aa.ipynb", 4).cells
    assert all("Withheld" in each.text for cell in cells[-5:-2] for each in cell.outputs)
    assert all(cell.outputs for cell in cells[-5:-2])
    for shown in ("Said aloud", "TABLED", "PAIRED", "JUDGED"):
        assert "aa.html" in holding(out / "notebooks", shown)
    saved = [path.name for part in ("results", "figures") for path in (out / part).rglob("*.*")]
    assert sorted(saved) == ["blank.pdf", "blank.png", "ids.csv", "ids.csv"]  # Joined, and its own.
    assert not holding(out, "crew left") + holding(out, "gold 0.75")
    assert "pairs.csv: Withheld" in go.warned


def test_the_helpers_refuse_a_sentence_however_it_would_be_shown(monkeypatch):
    monkeypatch.setenv("STRLIB_WITHOUT_TEXT", json.dumps(["my corpus", {}]))
    variables = {"corpus": "my corpus", "language": "aa", "out": "out"}
    exec(STUDY, variables)
    for source in [
        "say('As in', listing(pairs.text1[:1]))",
        "table(pairs[['text1']][:1])",
        "table(pairs.set_index('text1')[['score']])",
        "table(pairs[['text2']])",
        "table(pairs[['score']].assign(both=[[pairs.text1[0]], []]))",
        "pair_table(pairs, True)",
        "study.save(pairs, 'all')",
        "study.save_latex('a ' + pairs.text1[0], 'all')",
        "study.show(plt.subplots()[1].set_title(pairs.text1[0]), 'titled')",
    ]:
        with pytest.raises(StrlibError, match="a sentence of the corpus"):
            exec(source, variables)
    assert not Path("out").exists()


def test_a_run_without_text_withholds_the_words_of_a_failure(go, out):
    write_notebook("mine.ipynb", TOY, "raise ValueError(text + f'gold {3 * 0.25}')")
    go(*NO_TEXT, notebook="mine.ipynb", status=1)
    assert not holding(out, "crew left") + holding(out, "gold 0.75")
    assert "crew left" in go.warned
    assert "cell 4: ValueError" in (out / "index.html").read_text("utf-8")


@pytest.mark.parametrize("options", [(), NO_TEXT])
def test_a_system_that_fails_costs_only_its_own_scores(go, out, options):
    Path("broken.py").write_text("def score(a, b):\n    return {}[a[0]]\n")
    record = "study.systems = systems; study.record(['satlab'], 'satlab')"
    write_notebook("bundled/toy.ipynb", TOY, STUDY, record, "later = 1")
    go("--system", "broken:score", *options, status=1)
    page = next(out.glob("notebooks/toy/*.html")).read_text("utf-8")
    assert "record" in page.partition('id="failed"')[2].partition("</div>")[0]
    assert pd.read_csv(out / "results/comparison.csv").system.tolist() == ["satlab"]
    for said in (go.warned, (out / "index.html").read_text("utf-8")):
        assert "broken:score failed at broken.py, line 2, with KeyError" in said
    assert bool(holding(out, "crew left")) == (not options)


def test_ids_that_are_paths_stay_whole(go, out):
    ids = [str(Path(place, "clip.wav")) for place in (Path.cwd() / "my corpus", Path.home())]
    pd.read_csv("my corpus/aa.csv").assign(id=ids).to_csv("my corpus/aa.csv", index=False)
    write_notebook("bundled/toy.ipynb", TOY, STUDY, "study.record(['satlab'], 'satlab')")
    go()
    assert pd.read_csv(out / "results/predictions/satlab/pred_aa.csv").PairID.tolist() == ids
    assert (out / "results/comparison.csv").is_file()


def test_a_corpus_that_is_edited_during_a_run_is_not_stored(go, out):
    write_notebook("bundled/toy.ipynb", TOY, "Path(corpus, 'aa.csv').open('a').write(code)")
    go("-p", "code", "x,y,2\n", status=1)
    assert "aa.csv changed during the run" in go.warned
    assert not list(out.glob(".jobs/store/*"))


def test_a_sentence_or_a_long_name_is_not_taken_for_a_path(go, out):
    options = "-p", "code", 'He said "no".', "--system", f"satlab(longest=3{' ' * 300})"
    assert (go(*options), go(*options)) == (["aa"], [])
    assert "chdir" not in (out / "notebooks/toy/aa.ipynb").read_text("utf-8")


def test_a_run_without_text_refuses_a_notebook_that_quotes_the_corpus(go, out):
    write_notebook("mine.ipynb", f"# As in: {SENTENCE}")
    go(*NO_TEXT, notebook="mine.ipynb", status=1)
    assert "mine.ipynb quotes the corpus" in go.warned
    assert not out.exists()


def test_a_run_without_text_withholds_warnings_and_what_a_users_system_prints(go, out):
    Path("loud.py").write_text("def score(a, b): print('gold', 3 * 0.25)")
    call = "if systems: import strlib.systems; strlib.systems.create(*systems).scorer([], [])"
    write_notebook("bundled/toy.ipynb", TOY, "print(text, file=sys.stderr)", call)
    assert (go(*NO_TEXT), go(*NO_TEXT)) == (["aa"], [])
    assert not holding(out, "crew left")
    go("--system", "loud:score")
    assert holding(out, "gold 0.75")
    go(*NO_TEXT, "--system", "loud:score")
    assert not holding(out, "gold 0.75")


def test_our_own_progress_bars_stay_out_of_a_run(go, out):
    shown = "from strlib.progress import progress; print('hidden:', progress().disable)"
    write_notebook("mine.ipynb", shown, defaults='corpus = ""')
    go(notebook="mine.ipynb")
    assert holding(out / "notebooks", "hidden: True")
    assert not progress().disable


def test_a_progress_bar_is_kept_as_its_last_state(go, out):
    bar = "for n in range(3): print(f'\\r{n} done', end='', flush=True)"
    write_notebook("mine.ipynb", f"print('begun')\n{bar}", defaults='corpus = ""')
    go(notebook="mine.ipynb")
    outputs = nbformat.read(out / "notebooks/mine.ipynb", 4).cells[-1].outputs
    assert [output.text for output in outputs] == ["begun\n2 done"]


@pytest.mark.parametrize("through_the_root", [False, True])
def test_no_path_of_the_machine_is_shown_and_the_notebook_still_runs(
    go, tmp_path, out, monkeypatch, through_the_root
):
    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path / "cache"))
    if through_the_root:  # As if the corpus and the run had only /home in common.
        monkeypatch.setattr(Path, "home", lambda: tmp_path / "someone")
    Path("team").mkdir()
    Path("team/pred_aa.csv").write_text("PairID,Pred_Score\n1,0.5\n2,0.1\n")
    warn = "import warnings, helper; warnings.warn(out); print(corpus, helper, submissions)"
    table = "(results / 'where.csv').write_text(f'file\\n{corpus}')"
    write_notebook("own/mine.ipynb", TOY, warn, table, "helper.check()")
    Path("own/helper.py").write_text("import json\ndef check(): json.loads(open('data').read())")
    Path("data").write_text("broken")
    go("--submission", "Owls=team", notebook="own/mine.ipynb", status=1)
    assert holding(out, "JSONDecodeError") == ["aa.html", "aa.ipynb", "index.html"]
    for path in (tmp_path, sys.prefix, sys.base_prefix):
        assert not holding(out, str(path))
    Path("data").write_text("1")
    go("--submission", "Owls=team", notebook="own/mine.ipynb")
    assert not holding(out, str(tmp_path))
    assert (tmp_path / "cache/places").exists() == through_the_root
    executed = out / "notebooks/mine/aa.ipynb"
    again = papermill.execute_notebook(executed, None, cwd=executed.parent, progress_bar=False)
    assert str(tmp_path / "team") in str(again.cells[-3].outputs)
    assert (out / "by_hand/mine/aa/results/toy.csv").is_file()


def test_what_was_read_is_said_and_reported(go, out):
    Path("team").mkdir()
    Path("team/pred_aa.csv").write_text("PairID,Pred_Score\n1,0.5\n2,0.1\n")
    go("--system", "Owls=team")
    for text in (go.warned, (out / "index.html").read_text("utf-8")):
        assert "aa.csv: 2 " in text
        assert "pred_aa.csv" in text.partition("aa.csv: 2 ")[2].partition("joined by")[0]


def test_lists_and_names_with_settings_reach_the_notebook(go, out):
    defaults = 'languages = ["aa"]\nsystems = ["overlap"]\nsizes = [1]'
    write_notebook("mine.ipynb", "print(languages, systems, sizes)", defaults=defaults)
    name = "satlab(longest=3, shortest=2)"
    go("--system", name, "-p", "sizes", "2,3", languages="aa,bb", notebook="mine.ipynb")
    printed = nbformat.read(out / "notebooks/mine.ipynb", 4).cells[-1].outputs[0].text
    assert printed == f"{['aa', 'bb']} {[name]} [2, 3]\n"


def test_systems_with_alike_names_get_a_page_each(go, out):
    Path("twins.py").write_text("def first(a, b): ...\nA_b = A__b = a_b = first")
    write_notebook("mine.ipynb", "print(system)", defaults='language = ""\nsystem = "satlab"')
    names = ["twins:first", "twins:A_b", "twins:A__b", "twins:a_b"]
    go(*(f"--system={name}" for name in names), notebook="mine.ipynb")
    assert len({path.name.lower() for path in out.glob("notebooks/mine/*.html")}) == 4


def test_an_exit_is_a_failure_and_braces_are_a_name(go):
    write_notebook("mine{0}.ipynb", "import sys; sys.exit()", "print('the rest')")
    go("--out", "o{1}", notebook="mine{0}.ipynb", status=1)
    assert "mine{0} [aa] failed: cell 3: SystemExit" in go.warned
    assert Path("o{1}/notebooks/mine{0}/aa.html").is_file()


@pytest.mark.parametrize("kills_the_kernel", [False, True])
def test_a_full_disk_is_reported_as_that(go, monkeypatch, kills_the_kernel):
    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    if kills_the_kernel:
        Path("aa.die").touch()
        usage = shutil.disk_usage(".")._replace(free=0)
        monkeypatch.setattr("shutil.disk_usage", lambda folder: usage)
    else:
        monkeypatch.setattr("jupyter_client.connect.write_connection_file", refuse)
    go(status=1)
    assert "the disk is full" in go.warned
    assert "kernel" not in go.warned


def test_a_failure_is_named_and_the_rest_finish(go, out):
    Path("bb.fail").touch()
    Path("cc.die").touch()
    go(languages="aa,bb,cc", status=1)
    assert "toy [bb] failed: cell 3: AssertionError: told to" in go.warned
    assert "toy [cc] failed: its kernel died" in go.warned
    assert pd.read_csv(out / "results/toy.csv").language.tolist() == ["aa"]
    assert "told to" in (out / "notebooks/toy/bb.ipynb").read_text("utf-8")
    assert go(languages="aa,bb", status=1) == ["bb"]


def test_jobs_share_nothing(go, out):
    mark = "import numpy, strlib; print(vars(strlib).setdefault('mark', language))"
    write_notebook("bundled/toy.ipynb", mark, "print(numpy.random.rand())")
    go("--jobs", "1", languages="aa,bb")
    cells = [nbformat.read(path, 4).cells for path in sorted(out.glob("notebooks/toy/*.ipynb"))]
    assert [each[-2].outputs[0].text for each in cells] == ["aa\n", "bb\n"]
    assert cells[0][-1].outputs != cells[1][-1].outputs


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_leaves_no_half_result_or_kernel_and_resumes(go, out, stop):
    Path("bb.wait").touch()
    command = [*COMMAND, "--jobs", "1", "--languages", "aa,bb"]
    # Tests that were started in the background ignore Ctrl-C, and a child would inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, preexec_fn=heed) as process:
        wait_for(
            lambda: any(out.glob(".jobs/store/*")) and any(out.glob(".jobs/scratch/*/results/*"))
        )
        kernel = psutil.Process(int(Path("bb.pids").read_text().split()[0]))
        go(status=1)
        assert "another run" in go.warned
        process.send_signal(stop)
    wait_for(lambda: not kernel.is_running() or kernel.status() == psutil.STATUS_ZOMBIE)
    Path("bb.wait").unlink()
    assert not (out / "results").exists()
    assert go(languages="aa,bb") == ["bb"]


@pytest.mark.parametrize("transport", ["tcp"] + ["ipc"] * (os.name != "nt"))
def test_many_kernels_start_at_once_in_this_interpreter(go, tmp_path, out, monkeypatch, transport):
    monkeypatch.setattr("strlib.runner.jupyter.TRANSPORT", transport)
    (deep := tmp_path / ("deep" * 30)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    for language in ("dd", "ee", "ff"):
        shutil.copy("my corpus/aa.csv", f"my corpus/{language}.csv")
    write_notebook("mine.ipynb", TOY)
    assert len(go("--jobs", "6", languages="", notebook="mine.ipynb")) == 6
    assert "ff True" in (out / "notebooks/mine/ff.ipynb").read_text("utf-8")


def test_publishing_is_repeatable_and_leaves_the_parameters_editable(tmp_path, out):
    from publish import publish

    from strlib.runner.plan import Request, plan
    from strlib.runner.run import run

    write_notebook("bundled/toy.ipynb", TOY, strlib={"figures": ["toy"]})
    request = Request("my corpus", ["aa"], parameters={"show_text": "false"}, force=True)
    published = tmp_path / "repository/notebooks/toy.ipynb"
    versions = []
    for _ in range(2):
        publish(out, run(plan(request), request), tmp_path / "repository")
        versions.append(published.read_text("utf-8"))
    assert versions[0] == versions[1]
    assert "papermill" not in versions[0]
    assert json.loads(versions[0])["metadata"]["strlib"]["figures"] == ["toy"]
    assert os.listdir("repository/data/results") == ["toy.csv"]  # noqa: PTH208
    published.write_text(versions[0].replace('language = \\"aa\\"', 'language = \\"zz\\"'))
    rerun = papermill.execute_notebook(published, None, progress_bar=False)
    assert rerun.cells[-1].outputs[0].text == "zz True\n"


def test_publishing_needs_ysps_predictions_and_gives_them_to_those_that_ask(monkeypatch, tmp_path):
    from publish import plan_to_publish

    from strlib.runner.plan import Request

    asked = {"publish_with": ["ysp_submission", "lexical", "not-registered"]}
    on_this_corpus = DEFAULTS.replace('corpus = ""', 'corpus = "my corpus"; lexical = False')
    write_notebook("bundled/asks.ipynb", TOY, defaults=on_this_corpus, strlib=asked)
    write_notebook("bundled/does_not.ipynb", TOY, defaults=on_this_corpus)
    monkeypatch.delenv("STRLIB_YSP_SUBMISSION", raising=False)
    with pytest.raises(StrlibError, match="set STRLIB_YSP_SUBMISSION"):
        plan_to_publish(Request("my corpus"))
    monkeypatch.setenv("STRLIB_YSP_SUBMISSION", ".")
    with pytest.raises(StrlibError, match="holds no pred_"):
        plan_to_publish(Request("my corpus"))
    Path("pred_aa.csv").touch()
    jobs = plan_to_publish(Request("my corpus", ["aa"])).jobs
    given = [(job.values["submissions"], job.systems) for job in jobs]
    assert given == [({"YSP": str(tmp_path)}, ["lexical"]), ("", [])]


@pytest.mark.dask
def test_dask_gives_a_local_runs_results_though_a_worker_is_killed(go, tmp_path, out):
    import distributed

    go("--out", "local", languages="")
    Path("bb.wait").touch()
    log = tmp_path / "started.log"
    log.write_text("")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        process = subprocess.Popen([*COMMAND, "--dask", cluster.scheduler_address])
        try:
            wait_for(lambda: "bb" in log.read_text())
            os.kill(int(Path("bb.pids").read_text().split()[1]), 9)
            wait_for(lambda: log.read_text().count("bb") == 2)
        finally:
            Path("bb.wait").unlink()
        assert process.wait(90) == 0
    assert (out / "results/toy.csv").read_text() == (tmp_path / "local/results/toy.csv").read_text()
