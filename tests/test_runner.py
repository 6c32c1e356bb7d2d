"""The runner, on a toy notebook that starts quickly."""

import os
import shutil
import signal
import subprocess
import sys
import time

import nbformat
import pandas as pd
import papermill
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from strlib import StrlibError
from strlib.runner import execute
from strlib.runner.plan import plan
from strlib.runner.publish import publish
from strlib.runner.request import Request
from strlib.runner.run import run
from strlib.runner.store import Store

PAIRS = "text1,text2,score\na cat,the cat,3\na dog,one boat,1\n"
COMMAND = [sys.executable, "-m", "strlib", "run", "my corpus", "--notebooks", "toy.ipynb"]
TOY = """
import os, sys, time
from pathlib import Path
Path(f"{language}.parent").write_text(str(os.getppid()))
with open("started.log", "a") as log:
    log.write(language + "\\n")
results = Path(out, "results")
results.mkdir(parents=True, exist_ok=True)
Path(out, "figures").mkdir(exist_ok=True)
Path(out, "figures", "toy.png").write_text(language)
(results / "toy.csv").write_text(f"language,code,flag\\n{language},{code},{flag}\\n")
while Path(f"{language}.wait").exists():
    time.sleep(0.05)
if Path(f"{language}.die").exists():
    os._exit(1)
assert not Path(f"{language}.fail").exists(), "told to"
print(language, sys.prefix == os.environ["TOY_PREFIX"])
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOY_PREFIX", sys.prefix)
    (tmp_path / "my corpus").mkdir()
    for language in ("aa", "bb", "cc"):
        (tmp_path / "my corpus" / f"{language}.csv").write_text(PAIRS)
    defaults = 'corpus = ""\nlanguage = "aa"\ncode = ""\nflag = True\nout = "by hand"'
    cells = [new_markdown_cell("# A <b>toy</b>?"), new_code_cell(defaults), new_code_cell(TOY)]
    cells[1].metadata.tags = ["parameters"]
    kernel = {"name": "someone-elses", "display_name": "Gone", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), "toy.ipynb")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "runs" / "my-corpus"


@pytest.fixture
def go(tmp_path):
    def go(**options):
        """Run, and return the languages that were executed."""
        log = tmp_path / "started.log"
        log.write_text("")
        request = Request("my corpus", notebooks=["toy.ipynb"], **options)
        go.finished = run(plan(request), request)
        return sorted(log.read_text().split())

    return go


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_only_what_changed_runs_again(go, tmp_path, out):
    assert go() == ["aa", "bb", "cc"]
    shutil.rmtree(out / "results")
    assert go() == []
    assert len(pd.read_csv(out / "results/toy.csv")) == 3
    (tmp_path / "my corpus/bb.csv").write_text(PAIRS.replace("3", "4"))
    assert go() == ["bb"]
    assert go(languages=["aa"], force=True) == ["aa"]
    assert go(languages=["aa"], parameters={"code": "007", "flag": "false"}) == ["aa"]
    assert (out / "results/toy.csv").read_text() == "language,code,flag\naa,007,False\n"
    toy = tmp_path / "toy.ipynb"
    toy.write_text(toy.read_text().replace("told to", "asked to"))
    assert go(languages=["cc"]) == ["cc"]


def test_changed_package_or_user_code_runs_again(go, tmp_path, monkeypatch):
    (tmp_path / "package").mkdir()
    monkeypatch.setattr("strlib.runner.fingerprint.PACKAGE", tmp_path / "package")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    toy = tmp_path / "toy.ipynb"
    toy.write_text(toy.read_text().replace("flag = True", "flag = True; systems = ''"))
    (tmp_path / "toy_system.py").write_text("class Toy:\n    def predict(self, a, b): ...\n")
    options = {"languages": ["aa"], "systems": ["toy_system:Toy"]}
    assert (go(**options), go(**options)) == (["aa"], [])
    for changed in ("package/kernel.py", "helper_of_toy_system.py"):
        (tmp_path / changed).write_text("# new")
        assert go(**options) == ["aa"]


def test_a_partial_run_shows_only_its_own_results_and_loses_nothing(go, out):
    go()
    (out / "figures/mine.png").write_text("a user's file")
    go(languages=["bb"])
    assert pd.read_csv(out / "results/toy.csv").language.tolist() == ["bb"]
    assert sorted(path.name for path in (out / "figures").rglob("*")) == [
        *("bb", "mine.png", "toy", "toy.png")
    ]
    assert "aa.html" not in (out / "index.html").read_text("utf-8")
    assert go() == []


def test_a_failure_is_named_and_the_rest_finish(go, tmp_path, out):
    go(languages=["bb"])
    (tmp_path / "bb.fail").touch()
    (tmp_path / "cc.die").touch()
    done = subprocess.run([*COMMAND, "--force"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "toy [bb] failed: cell 3: AssertionError: told to" in done.stderr
    assert "toy [cc] failed: its kernel died" in done.stderr
    assert pd.read_csv(out / "results/toy.csv").language.tolist() == ["aa"]
    assert "told to" in (out / "notebooks/toy/bb.ipynb").read_text("utf-8")
    assert go() == ["bb", "cc"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_killed_run_leaves_no_half_result_and_resumes(go, tmp_path, out, stop):
    (tmp_path / "bb.wait").touch()
    with subprocess.Popen([*COMMAND, "--jobs", "1"]) as process:
        wait_for(
            lambda: (out / ".jobs/toy/aa").exists() and list(out.glob(".jobs/scratch/*/results/*"))
        )
        with pytest.raises(StrlibError, match="another run"):
            go()
        process.send_signal(stop)
    (tmp_path / "bb.wait").unlink()
    assert not (out / "results").exists()
    assert go() == ["bb", "cc"]


@pytest.mark.parametrize("transport", sorted({execute.TRANSPORT, "tcp"}))
def test_many_kernels_start_at_once_in_this_interpreter(go, tmp_path, out, monkeypatch, transport):
    monkeypatch.setattr(execute, "TRANSPORT", transport)
    (deep := tmp_path / ("deep" * 30)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(deep))
    for language in ("dd", "ee", "ff"):
        (tmp_path / "my corpus" / f"{language}.csv").write_text(PAIRS)
    assert len(go(jobs=6)) == 6
    assert "ff True" in (out / "notebooks/toy/ff.ipynb").read_text("utf-8")


def test_a_folder_of_someones_own_work_is_refused(tmp_path):
    (tmp_path / "notebooks").mkdir()
    with pytest.raises(StrlibError, match="its own notebooks"), Store(tmp_path / ".jobs").claimed():
        pass


def test_publishing_is_repeatable_and_leaves_the_parameters_editable(go, tmp_path, out):
    published = tmp_path / "repository/notebooks/toy.ipynb"
    versions = []
    for _ in range(2):
        go(languages=["aa"], force=True)
        publish(out, go.finished, tmp_path / "repository")
        versions.append(published.read_text("utf-8"))
    assert versions[0] == versions[1]
    assert "papermill" not in versions[0]
    assert tmp_path.name not in versions[0]
    published.write_text(versions[0].replace('language = \\"aa\\"', 'language = \\"zz\\"'))
    rerun = papermill.execute_notebook(published, None, progress_bar=False)
    assert rerun.cells[-1].outputs[0].text == "zz True\n"


def test_dask_gives_a_local_runs_results_though_a_worker_is_killed(go, tmp_path, out):
    distributed = pytest.importorskip("distributed")
    go(out=tmp_path / "local")
    (tmp_path / "bb.wait").touch()
    log = tmp_path / "started.log"
    log.write_text("")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        process = subprocess.Popen([*COMMAND, "--dask", cluster.scheduler_address])
        try:
            wait_for(lambda: "bb" in log.read_text())
            os.kill(int((tmp_path / "bb.parent").read_text()), 9)
            wait_for(lambda: log.read_text().count("bb") == 2)
        finally:
            (tmp_path / "bb.wait").unlink()
        assert process.wait(90) == 0
    assert (out / "results/toy.csv").read_text() == (tmp_path / "local/results/toy.csv").read_text()
