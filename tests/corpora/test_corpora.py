import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

import strlib
import strlib.systems
from strlib import StrlibError, corpora
from strlib.corpora import semrel
from strlib.evaluation.experiment import Experiment

BODY = b'PairID,Text,Score\nx-1,"A kite rose.\nThe wind picked up.",0.6\n'
PAIRS = "text1,text2,score\na cat,the cat,3\na dog,one boat,1\n"


@pytest.fixture
def server(monkeypatch, tmp_path):
    """The organisers' repository, on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            self.send_response(503 if len(site.requests) <= site.failures else site.status)
            self.send_header("Content-Length", str(len(site.body) + site.unsent))
            self.end_headers()
            self.wfile.write(site.body)

        def log_message(self, *_):
            pass

    site = HTTPServer(("127.0.0.1", 0), Handler)
    site.requests, site.status, site.body, site.unsent = [], 200, BODY, 0
    site.failures = 0
    monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)
    threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
    entry = {"path": "Track A/eng/eng_train.csv", "sha256": hashlib.sha256(BODY).hexdigest()}
    monkeypatch.setattr(semrel, "catalogue", lambda: {("eng", "train"): entry})
    monkeypatch.setattr(semrel, "SOURCE", f"http://127.0.0.1:{site.server_port}/")
    monkeypatch.setenv("STRLIB_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("STRLIB_SEMREL", raising=False)
    yield site
    site.shutdown()
    site.server_close()


def test_a_download_happens_once_and_shows_the_terms_once(server, capsys):
    for _ in range(2):
        assert strlib.load("semrel", "eng", "train").text2.tolist() == ["The wind picked up."]
    assert server.requests == ["/Track%20A/eng/eng_train.csv"]
    assert capsys.readouterr().err.count("research use only") == 1


def test_a_failed_download_is_tried_again(server):
    server.failures = 2
    assert strlib.load("semrel", "eng", "train").score[0] == 0.6
    assert len(server.requests) == 3


def test_a_damaged_cache_is_downloaded_again(server):
    semrel.fetch("eng", "train").write_bytes(BODY.replace(b"0.6", b"0.1"))
    assert strlib.load("semrel", "eng", "train").score[0] == 0.6


@pytest.mark.parametrize(
    ("fault", "reason"),
    [({"body": BODY + b"x"}, "checksum"), ({"unsent": 50}, "Incomplete"), ({"status": 404}, "404")],
)
def test_a_bad_download_says_why_and_leaves_nothing(server, tmp_path, fault, reason):
    vars(server).update(fault)
    with pytest.raises(StrlibError, match=f"{reason}.*STRLIB_SEMREL"):
        strlib.load("semrel", "eng", "train")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_wrong_local_copy_is_not_replaced_by_a_download(server, monkeypatch, tmp_path):
    monkeypatch.setenv("STRLIB_SEMREL", str(tmp_path))
    with pytest.raises(StrlibError, match=r"STRLIB_SEMREL is .* has no Track A"):
        strlib.load("semrel", "eng", "train")
    assert not server.requests


def test_unknown_names_are_refused_with_the_choices():
    with pytest.raises(StrlibError, match=r"'spa'.*eng, esp, hau"):
        strlib.load("semrel", "spa", "test")
    with pytest.raises(StrlibError, match="afr has no train split, only: dev, test"):
        strlib.load("semrel", "afr", "train")
    with pytest.raises(StrlibError, match="sample, semrel, a file or a folder"):
        strlib.load("semrle", "eng", "test")


@pytest.mark.parametrize("language", ["arb", "eng", "hin"])
def test_the_sample_is_distinct_and_covers_the_scale(language):
    splits = [strlib.load("sample", language, split) for split in corpora.SPLITS]
    for pairs in splits:
        assert len(pairs) == 120
        assert pd.cut(pairs.score, 5).value_counts().min() >= 15
    assert pd.concat([pairs[side] for pairs in splits for side in ("text1", "text2")]).is_unique


def test_a_folder_is_sorted_by_file_names(tmp_path):
    names = ["fr.csv", "de_Train.csv", "de-valid.tsv.gz", "pt/test.zip", "pt/pt_dev.csv"]
    for name in [*names, "pt/pt_dev_with_labels.csv", "README.txt", ".hidden.csv", "notes.pdf"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(PAIRS)
    found = {
        name: corpora.Corpus(tmp_path).splits(name) for name in corpora.Corpus(tmp_path).languages
    }
    assert found == {"de": ["train", "dev"], "fr": ["test"], "pt": ["dev", "test"]}
    assert corpora.Corpus(tmp_path).file("pt", "dev").name == "pt_dev_with_labels.csv"
    (tmp_path / "fr_test.csv").write_text(PAIRS)
    with pytest.raises(StrlibError, match="both the test split of fr"):
        corpora.Corpus(tmp_path)


def test_training_never_includes_the_split_predicted_or_the_target_language():
    experiment = Experiment("sample", "eng")
    assert set(experiment.training("test").split) == {"train", "dev"}
    assert set(experiment.training("dev").split) == {"train"}
    others = experiment.training(system=strlib.systems.create("crosslingual"))
    assert (set(others.language), set(others.split)) == ({"arb", "hin"}, {"train", "dev"})


@pytest.mark.semrel
def test_every_semrel_file_loads_and_matches_its_checksum():
    labelled = 0
    for (language, split), entry in semrel.catalogue().items():
        content = semrel.fetch(language, split).read_bytes()
        assert hashlib.sha256(content).hexdigest() == entry["sha256"]
        labelled += strlib.load("semrel", language, split).score.count()
    assert (labelled, len(corpora.Corpus("semrel").languages)) == (25_726, 14)


@pytest.mark.semrel
def test_spanish_is_predicted_on_test_and_evaluated_on_dev():
    spanish = Experiment("semrel", "esp")
    assert spanish.title == "Spanish dev"
    assert (len(spanish.predict("satlab")), len(spanish.predict_all("satlab", "test"))) == (
        140,
        600,
    )
