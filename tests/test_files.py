"""Model files: the same model comes back, and a bad file is refused."""

import copy
import os
import pickle
import threading

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import twins
from cases import CASES, COUNTS, LABELS, TEXTS, fitted, places
from numpy.testing import assert_allclose, assert_array_equal
from test_estimators import peak_bytes

import nbfast
from nbfast._io.loading import from_bytes
from nbfast._storage import container

each_case = pytest.mark.parametrize("name", CASES)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "模型 1.nbfast"


def reloaded(model, path):
    model.save(path)
    return nbfast.load(str(path))


@each_case
@pytest.mark.parametrize("weights", [None, np.linspace(0, 2, 60)])
def test_the_same_bits_and_further_learning(isa, name, weights, path):
    model, X = fitted(name, weights)
    for twin in reloaded(model, path), pickle.loads(pickle.dumps(model)):
        assert type(twin) is type(model) and twin.get_params() == model.get_params()
        assert_array_equal(twin.predict(X), model.predict(X), strict=True)
        assert_array_equal(twin.predict_log_proba(X), model.predict_log_proba(X))
        assert twin.explain(X[1]) == model.explain(X[1])
        if not name.startswith("auto") and name != "text-tfidf":
            further = copy.copy(model).partial_fit(X[:9], LABELS[:9])
            assert_array_equal(twin.partial_fit(X[:9], LABELS[:9]).predict_proba(X), further.predict_proba(X))


@pytest.mark.parametrize("kind", [*twins.FIVE, nbfast.MixedNB])
@pytest.mark.parametrize("shape", [(900, 1, 40), (900, 300, 20), (30_000, 20, 3)])
def test_the_same_bits_at_any_shape(kind, shape, path):
    X, y = twins.sample(*shape)
    model = kind().fit(X, y, np.random.default_rng(0).random(len(y)))
    assert_array_equal(reloaded(model, path).predict_joint_log_proba(X[:50]), model.predict_joint_log_proba(X[:50]))


def test_changes_after_the_fit_are_kept(path):
    frame = pd.DataFrame(COUNTS, columns=list("abcd"))
    bernoulli = nbfast.BernoulliNB().fit(frame, LABELS).set_params(binarize=2, alpha=np.full(4, np.inf), fit_prior="no")
    categorical, gaussian = (
        nbfast.CategoricalNB().fit(frame, LABELS),
        nbfast.GaussianNB().fit(frame.astype("f4"), LABELS),
    )
    categorical.feature_log_prob_ = [logs[::-1] for logs in categorical.feature_log_prob_]
    gaussian.class_prior_, gaussian.classes_, gaussian.epsilon_ = [0.1, 0, 0.9], np.int8([3, 1, 2]), 0.5
    for model in bernoulli, categorical, gaussian:
        twin = reloaded(model, path)
        assert repr(twin) == repr(model) and twin.feature_names_in_.tolist() == list("abcd")
        for method in "predict", "predict_proba":
            assert_array_equal(*(getattr(each, method)(frame.astype("f4")) for each in (twin, model)), strict=True)
    with pytest.raises(ValueError, match="binarize"):
        reloaded(bernoulli.set_params(binarize="high"), path).predict(frame)


@pytest.mark.parametrize("dtype", ["?", "u1", ">i4", "f4", "U9", "S2", "M8[ns]"])
def test_labels_keep_their_type(dtype, path):
    model = nbfast.GaussianNB().fit(COUNTS, (np.arange(60) % 2).astype(dtype))
    assert_array_equal(reloaded(model, path).predict(COUNTS), model.predict(COUNTS))
    assert nbfast.load(path).classes_.dtype.char == model.classes_.dtype.char


def test_empty_models(path):
    for model, row in [
        (nbfast.TextNB().partial_fit([""], [0], [0, 1]), "text"),
        (nbfast.MixedNB(columns={0: "ignore"}).fit([[1, None]], [0]), [1, "a"]),
        (nbfast.AutoNB(columns={0: "ignore"}).fit([[1]], [0]), [1]),
    ]:
        assert reloaded(model, path).predict_proba_one(row) == model.predict_proba_one(row)


def test_what_cannot_be_stored(path):
    class Mine(nbfast.GaussianNB):
        pass

    for model, words in (
        (nbfast.TextNB(tokens=str.split).fit(TEXTS, LABELS), "tokens"),
        (Mine().fit(COUNTS, LABELS), "Mine"),
    ):
        with pytest.raises(ValueError, match=words):
            model.save(path)
    with pytest.raises(nbfast.NotFittedError):
        nbfast.GaussianNB().save(path)
    assert not list(path.parent.iterdir())


def test_text_tables_are_compact(path):
    texts, _ = twins.messages(3000)
    model = nbfast.TextNB(model="complement").fit(texts, np.arange(3000) % 30)
    model.save(path)
    assert path.stat().st_size < model.feature_count_.nbytes / 12


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size, modes and links")
def test_a_failed_save_leaves_the_old_file(path, python):
    model, X = fitted("gaussian")
    model.save(path)
    path.chmod(0o640)
    code = f"""
import os, resource, signal, numpy as np, nbfast, safetensors.numpy
model = nbfast.GaussianNB().fit(np.random.default_rng(0).random((2, 9999)), [0, 1])
{{}}
model.save({str(path)!r})
"""
    full = "signal.signal(signal.SIGXFSZ, signal.SIG_IGN); resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))"
    assert "OSError" in python(code.format(full), fails=True)
    assert list(path.parent.iterdir()) == [path]
    python(code.format("os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)"), fails=True)
    assert_array_equal(nbfast.load(path).predict_proba(X), model.predict_proba(X))
    link = path.with_name("link")
    link.symlink_to(path)
    fitted("text")[0].save(link)
    assert link.is_symlink() and type(nbfast.load(path)) is nbfast.TextNB and path.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(os.name != "posix", reason="needs owners, and directories that can be synced")
def test_a_save_keeps_the_owner_and_syncs_the_directory(path, monkeypatch):
    model, synced = fitted("gaussian")[0], []
    model.save(path)
    owner = (1234, 1235) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    os.utime(path, (0, 0))
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    model.save(path)
    assert (path.stat().st_uid, path.stat().st_gid) == owner and path.stat().st_mtime > 0
    assert synced == [path.stat().st_ino, path.parent.stat().st_ino]


def test_damaged_and_foreign_files(path):
    whole = fitted("mixed")[0]._to_bytes()
    for data, words in [
        (b"", "truncated"),
        (whole[:-1], "truncated"),
        (pickle.dumps(fitted("mixed")[0]), "not a safetensors file"),
        (safetensors.numpy.save({"a": np.zeros(1)}), "not one of nbfast's"),
        (whole.replace(b'"version":"3"', b'"version":"4"'), "version 4.*upgrade"),
        (whole.replace(b"colour", b"colOur"), "checksum"),
        (whole[:-1] + bytes([whole[-1] ^ 1]), "checksum"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ValueError, match=f"Cannot load .*{words}"):
            nbfast.load(path)


def loads_soundly_or_not_at_all(document, tensors, X):
    try:
        model = from_bytes(container.pack(document, tensors))
        chances = model.predict_proba(X[:40])
    except ValueError:
        return False
    assert_allclose(chances.sum(axis=1), 1, rtol=1e-6)
    return True


@each_case
def test_inconsistent_files_with_a_good_checksum(name):
    model, X = fitted(name)
    (document, tensors, _), loaded = container.unpack(model._to_bytes()), []
    for node, key in list(places(document)):
        kept = node[key]
        for node[key] in None, -1, 0, 2**31 - 3, 1e308, "x", [], [[1]], {}, {"float": "nan"}:
            loaded.append(loads_soundly_or_not_at_all(document, tensors, X))
        node[key] = kept
    for key, tensor in tensors.items():
        changes = [tensor[:-1], tensor[::-1], tensor[None], tensor * 0, tensor + 1, tensor.astype("i8")]
        changes += [np.full(tensor.shape, value) for value in (-1.0, np.nan, 1.7e308, 5e-324, np.int32(2**30))]
        loaded += [loads_soundly_or_not_at_all(document, tensors | {key: new.copy()}, X) for new in changes]
    assert 0 < np.mean(loaded) < 0.6


def test_a_stored_count_whose_square_overflows():
    document, tensors, _ = container.unpack(nbfast.TextNB().fit(["a b", "a c"], [0, 1])._to_bytes())
    counts = tensors["cell_counts.values"].astype(float)
    counts[0] = 1e200
    with pytest.raises(ValueError, match="a count is too large"):
        from_bytes(container.pack(document, tensors | {"cell_counts.values": counts}))


def test_a_small_file_cannot_ask_for_a_large_model():
    document, tensors, _ = container.unpack(fitted("categorical")[0]._to_bytes())
    document["parameters_at_fit"]["min_categories"] = 8_000_000
    with pytest.raises(ValueError, match="bits"):
        from_bytes(container.pack(document, tensors))


def test_a_pickle_is_the_same_on_every_instruction_set(isa):
    assert isa.encode() not in b"".join(pickle.dumps(fitted(name)[0]) for name in CASES)


@pytest.mark.parametrize(
    "part, name",
    [*(("assigned", name) for name in ("classes_", "class_log_prior_", "n_features_in_")),
     *(("parameters_at_fit", name) for name in ("class_prior", "min_categories"))],
)  # fmt: skip
def test_one_long_string_among_many_is_not_multiplied(part, name):
    document, tensors, _ = container.unpack(fitted("categorical")[0]._to_bytes())
    document[part][name] = ["x" * 20_000, *map(str, range(2000))]
    data = container.pack(document, tensors)

    def load():
        with pytest.raises(ValueError):
            from_bytes(data)

    assert peak_bytes(load) < 100 * len(data)


def test_saving_waits_for_a_reader(tmp_path):
    """Only Windows has to wait."""
    path, (old, X), new = tmp_path / "model", fitted("gaussian"), fitted("multinomial")[0]
    old.save(path)
    with path.open("rb") as reader:
        closer = threading.Timer(0.3, reader.close)
        closer.start()
        new.save(path)
        closer.join()
    assert nbfast.load(path).predict_proba(X).tolist() == new.predict_proba(X).tolist()
