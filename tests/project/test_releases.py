"""What an earlier release stored still opens. That release is taken from the git history."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest
import tiny_models

import strlib
from strlib.cli import main
from strlib.files import BUNDLED

FORMAT_2 = "b649b99"
PAIRS = strlib.load("sample", "eng", "test").head(30)
FIT = """
import sys, numpy as np, strlib
train, test = (strlib.load("sample", "eng", split).head(30) for split in ("train", "test"))
for name in sys.argv[2:]:
    model = name
    if name not in ("overlap", "satlab", "cosine"):
        model = strlib.fit(name, train, encoder=sys.argv[1] or None)
        model.save(f"{name}.model")
    encoder = sys.argv[1] if name == "cosine" else None
    np.save(name, strlib.relatedness(test.text1, test.text2, model, encoder=encoder))
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Call with a commit, and with arguments for a Python that has that commit's strlib."""
    root = tmp_path_factory.mktemp("releases")

    def run(commit, *arguments):
        if not (root / commit).exists():
            done = subprocess.run(["git", "archive", commit], cwd=BUNDLED, capture_output=True)
            if done.returncode:
                pytest.skip("this copy has no git history")
            with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
                archive.extractall(root / commit, filter="data")
        environment = os.environ | {"PYTHONPATH": str(root / commit)}
        subprocess.run([sys.executable, *arguments], env=environment, check=True)
        return root / commit

    return run


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("STRLIB_PRECISION", "float32")


@pytest.mark.parametrize(
    "names",
    [
        "overlap satlab satlab-tfidf lexical",
        pytest.param(
            "cosine ysp siamese unsupervised crosslingual supervised finetuned",
            marks=pytest.mark.neural,
        ),
    ],
)
def test_each_kind_of_model_loads_and_each_system_scores_as_it_did(release, tmp_path, names):
    encoder = tiny_models.bi_encoder(tmp_path / "tiny") if "cosine" in names else ""
    release(FORMAT_2, "-c", FIT, encoder, *names.split())
    expected = {name: np.load(f"{name}.npy") for name in names.split()}
    for path in Path().glob("*.model"):
        found = strlib.relatedness(PAIRS.text1, PAIRS.text2, path)
        assert found == pytest.approx(expected[path.stem], abs=1e-9), path
    subprocess.run([sys.executable, "-c", FIT, encoder, *names.split()], check=True)
    for name in expected:
        assert np.load(f"{name}.npy") == pytest.approx(expected[name], abs=1e-9), name


def test_a_run_folder_reruns_and_its_executed_notebook_still_runs(release):
    command = ["run", "--notebooks", "02", "03", "--languages", "eng", "-p", "resamples", "50"]
    release(FORMAT_2, "-m", "strlib", *command)
    out = Path("runs/sample").resolve()
    before = {path: pd.read_csv(path) for path in out.glob("results/**/*.csv")}
    executed = out / "notebooks/03_ablations/eng.ipynb"
    papermill.execute_notebook(executed, None, cwd=executed.parent, progress_bar=False)
    assert main(command) == 0
    assert len(before) > 5
    for path, table in before.items():
        now = pd.read_csv(path).drop(columns="signature", errors="ignore")
        pd.testing.assert_frame_equal(now, table.drop(columns="signature", errors="ignore"))
    assert not list(out.rglob("*.kept-*"))


@pytest.mark.parametrize("show_text", ["true", "false"])
def test_a_users_copy_of_the_template_still_runs(release, show_text):
    notebook = nbformat.read(release(FORMAT_2, "-c", "") / "notebooks/10_my_system.ipynb", 4)
    nbformat.write(notebook, "mine.ipynb")
    options = ["-p", "resamples", "50", "-p", "show_text", show_text, "--system", "lexical"]
    assert main(["run", "--notebooks", "mine.ipynb", "--languages", "eng,hin", *options]) == 0
    table = pd.read_csv("runs/sample/results/my_system.csv")
    assert (table.system.nunique(), len(table)) == (3, 9)
