"""Fitted models: frozen statistics, and their files."""

import json
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
import tiny_models

import strlib
from strlib import StrlibError, systems
from strlib.neural import Encoder
from strlib.systems import saved
from strlib.systems.supervised import supervised
from strlib.systems.ysp import YSP

TRAIN, TEST = (strlib.load("sample", "eng", split) for split in ("train", "test"))
NAMES = ["ysp", "siamese", "unsupervised", "crosslingual", "supervised"]
neural = pytest.mark.neural


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STRLIB_CACHE", str(folder / "cache"))
        patch.setenv("STRLIB_PRECISION", "float32")
        yield tiny_models.bi_encoder(folder / "tiny")


@pytest.fixture
def file(tmp_path):
    strlib.fit("lexical", TRAIN).save(tmp_path / "kept.model")
    return tmp_path / "kept.model"


def scores(system, pairs=TEST):
    return strlib.relatedness(pairs.text1, pairs.text2, system)


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)


@neural
@pytest.mark.parametrize("name", NAMES)
def test_a_saved_model_scores_a_pair_the_same_alone_and_holds_no_sentence(name, encoder, tmp_path):
    model = strlib.fit(name, TRAIN, f"{encoder}(prefix='query: ')")
    model.save(tmp_path / "kept")
    loaded = systems.create(str(tmp_path / "kept"))
    assert loaded.pairwise
    assert loaded.settings() == model.settings()
    assert (scores(loaded) == scores(model)).all()
    alone = [scores(loaded, TEST[at : at + 1])[0] for at in range(5)]
    assert alone == pytest.approx(scores(model)[:5], abs=1e-5)
    stored = b"".join(members(tmp_path / "kept").values())
    for text in [*TRAIN.text1, *TRAIN.text2]:
        assert not any(text.encode(form) in stored for form in ("utf-8", "utf-32-le"))


@neural
def test_intervals_come_from_a_saved_model_of_several_processes(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(supervised, "EXACT_PAIRS", 9)
    model = strlib.fit("supervised", TRAIN, encoder)
    model.save(tmp_path / "kept.model")
    assert len(model.learned["processes"]) > 2
    expected = model.predict_interval(TEST.text1, TEST.text2)
    monkeypatch.setattr(supervised, "NEW_PAIRS", 7)
    loaded = saved.load(tmp_path / "kept.model")
    assert np.allclose(loaded.predict_interval(TEST.text1, TEST.text2), expected, atol=1e-5)


@neural
def test_unsupervised_freezes_the_statistics_of_unscored_texts(encoder):
    unfitted = systems.create("unsupervised", encoder)
    assert not unfitted.pairwise
    frozen = strlib.fit("unsupervised", TEST.assign(score=np.nan), encoder)
    assert scores(frozen, TEST[:3]) == pytest.approx(scores(unfitted)[:3], abs=1e-6)
    assert scores(unfitted, TEST[:3]) != pytest.approx(scores(unfitted)[:3], abs=1e-3)


@neural
def test_crosslingual_freezes_the_language_that_has_no_scores(encoder):
    source, target = TRAIN.assign(language="a"), TEST.assign(language="b", score=np.nan)
    by_file = systems.create("crosslingual", encoder).fit(source)
    assert not by_file.pairwise
    for train, statistics in [(pd.concat([source, target]), target), (source, source)]:
        frozen = strlib.fit("crosslingual", train, encoder)
        assert scores(frozen, statistics[:3]) == pytest.approx(
            scores(by_file, statistics)[:3], abs=1e-6
        )


@neural
def test_a_model_follows_a_copied_encoder_and_refuses_another(encoder, tmp_path, monkeypatch):
    shutil.copytree(encoder, tmp_path / "here" / "tiny")
    monkeypatch.chdir(tmp_path / "here")
    model = YSP(Encoder("tiny")).fit(TRAIN)
    model.save("kept.model")
    expected = scores(model)
    monkeypatch.chdir(tmp_path)
    assert (scores("here/kept.model") == expected).all()
    shutil.copytree("here", "there")
    shutil.rmtree("here")
    assert (scores("there/kept.model") == expected).all()
    tiny_models.bi_encoder(tmp_path / "there" / "tiny", seed=1)
    with pytest.raises(StrlibError, match=f"is at revision .*, not {Encoder(encoder).revision}"):
        scores("there/kept.model")
    shutil.rmtree("there/tiny")
    with pytest.raises(StrlibError, match="its encoder's folder is at neither"):
        scores("there/kept.model")


@neural
def test_a_model_keeps_to_its_commit_when_the_hubs_has_moved_on(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    home, old, new = tmp_path / "models--owner--tiny", "a" * 40, "b" * 40
    shutil.copytree(encoder, home / "snapshots" / old)
    tiny_models.bi_encoder(home / "snapshots" / new, seed=1)
    (home / "refs").mkdir()
    (home / "refs" / "main").write_text(old)
    model = strlib.fit("ysp", TRAIN, "owner/tiny")
    model.save(tmp_path / "kept.model")
    (home / "refs" / "main").write_text(new)
    assert (scores(tmp_path / "kept.model") == scores(model)).all()
    shutil.rmtree(home / "snapshots" / old)
    with pytest.raises(StrlibError, match=f"cannot download the encoder 'owner/tiny@{old}'"):
        scores(tmp_path / "kept.model")


def test_no_cut_or_changed_byte_gives_other_scores(file):
    whole, expected = file.read_bytes(), scores(file)
    random = np.random.default_rng(0)
    for at in [*range(0, 400, 7), *random.integers(len(whole), size=60), *range(-300, 0, 7)]:
        changed = bytearray(whole)
        changed[at] ^= 1
        for damaged in (whole[:at], changed):
            file.write_bytes(damaged)
            try:  # A zip file has bytes, such as dates, that mean nothing to us.
                assert (scores(file) == expected).all()
            except StrlibError as error:
                assert str(error) == f"{file} is damaged or incomplete, or is not a saved model"


def test_a_missing_array_is_one_line(file):
    contents = members(file)
    for name in contents:
        rewrite(file, {key: value for key, value in contents.items() if key != name})
        with pytest.raises(StrlibError, match="damaged or incomplete"):
            scores(file)


def test_a_pickle_is_never_opened(file, tmp_path):
    np.save(tmp_path / "df.npy", np.array([{}]), allow_pickle=True)
    rewrite(file, members(file) | {"df.npy": (tmp_path / "df.npy").read_bytes()})
    with pytest.raises(StrlibError, match="damaged"):
        scores(file)


@pytest.mark.parametrize("news", [{"format": saved.FORMAT + 1}, {"system": "invented-later"}])
def test_a_newer_file_is_one_line(file, news):
    contents = members(file)
    rewrite(
        file,
        contents
        | {saved.MODEL_HEADER: json.dumps(json.loads(contents[saved.MODEL_HEADER]) | news)},
    )
    with pytest.raises(StrlibError, match="newer strlib"):
        scores(file)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(file):
    before, model = file.read_bytes(), strlib.fit("lexical", TEST)
    model.learned["unsavable"] = np.array([{}])
    with pytest.raises(ValueError, match="pickle"):
        model.save(file)
    assert file.read_bytes() == before
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize("name", ["train.csv", "sentencepiece.model"])
def test_only_a_model_is_overwritten(file, name):
    other, model = file.with_name(name), strlib.fit("lexical", TEST)
    other.write_text("someone's work")
    for path in (other, file.parent):
        with pytest.raises(StrlibError, match="exists and is not a saved model"):
            model.save(path)
    assert other.read_text() == "someone's work"
    model.save(file)
    assert (scores(file) == scores(model)).all()


def with_encoder_named(path, name):
    contents = members(path)
    header = json.loads(contents[saved.MODEL_HEADER])
    header["arguments"]["encoder"] = name
    rewrite(path, contents | {saved.MODEL_HEADER: json.dumps(header)})


def test_an_address_must_come_from_the_user(toy_encoder, tmp_path):
    address, path = "https://models.invalid/graph/1", tmp_path / "kept.model"
    strlib.fit("ysp", TRAIN, encoder="toy").save(path)
    expected = scores(path)
    with_encoder_named(path, address)
    for given in (None, "https://models.invalid/other/1"):
        with pytest.raises(StrlibError, match="if you trust that address"):
            strlib.relatedness(TEST.text1, TEST.text2, path, encoder=given)
    assert (strlib.relatedness(TEST.text1, TEST.text2, path, encoder=address) == expected).all()
    with_encoder_named(path, saved.USE)
    assert (scores(path) == expected).all()


@neural
def test_a_model_from_windows_or_inside_its_encoders_folder_finds_it(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "tiny")
    model = strlib.fit("ysp", TRAIN, encoder=str(folder))
    for path in (tmp_path / "beside.model", folder / "inside.model"):
        model.save(path)
        assert (scores(path) == scores(model)).all()
        with_encoder_named(path, "C:\\Users\\someone\\tiny")
        assert (scores(path) == scores(model)).all()
