"""The example services, with several workers."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import nbfast

pytest.importorskip("gunicorn")
EXAMPLES = Path(__file__).parent.parent / "examples"


@contextmanager
def served(example, folder, **settings):
    """Yield a function that posts to two workers. They are killed at the end, with no time to save anything."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = f"--preload --workers 2 --threads 2 --bind fd://{listener.fileno()}".split()
        server = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options, "--pythonpath", EXAMPLES, f"{example}:app"],
            cwd=folder,
            env=os.environ | settings | {"HOME": str(folder)},
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )

        def post(path, content):
            with closing(http.client.HTTPConnection(*listener.getsockname(), timeout=120)) as connection:
                connection.request("POST", path, json.dumps(content))
                response = connection.getresponse()
                return response.status, json.load(response)

        try:
            yield post
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()


def test_workers_stay_in_step_roll_back_and_survive_a_kill(tmp_path):
    def chances(post):
        with ThreadPoolExecutor(4) as pool:
            answers = pool.map(lambda _: post("/classify", {"text": "a prize"})[1], range(20))
            (only,) = {answer["probabilities"]["spam"] for answer in answers}
        return only

    good = [("Win a prize", "spam"), ("Lunch at noon", "ham")] * 5
    alone = nbfast.TextNB().partial_fit([], [], ["ham", "spam"])
    with served("live_filter", tmp_path, LOG="log.db") as post, ThreadPoolExecutor(4) as pool:
        for text, label in good:
            alone.learn_one(text, label)
            assert post("/learn", {"text": text, "label": label})[0] == 200
        assert chances(post) == (before := alone.predict_proba_one("a prize")["spam"])
        bad = [{"text": f"a prize {n}", "label": "ham", "batch": "bad"} for n in range(30)]
        assert {status for status, _ in pool.map(post, ["/learn"] * 30, bad)} == {200}
        assert (spoilt := chances(post)) < before
        refused = ("/learn", {"text": 7, "label": "ham"}), ("/learn", {"text": "a", "label": [1]}), ("/nowhere", {})
        assert [post(*own)[0] for own in (*refused, ("/roll_back", {"batch": "other"}))] == [400, 400, 404, 400]
    with served("live_filter", tmp_path, LOG="log.db") as post:
        assert chances(post) == spoilt
        assert post("/roll_back", {"batch": "bad"})[0] == 200
        assert chances(post) == before


def test_the_service_follows_a_saved_decision(tmp_path):
    model = nbfast.MultinomialNB().fit([[3, 0], [0, 3]], ["ham", "spam"])
    nbfast.Decision(model, thresholds={"spam": 0.1}).save(tmp_path / "model")
    with served("service", tmp_path, MODEL="model") as post:
        assert post("/", [2, 1]) == (200, {"label": "spam", "probabilities": model.predict_proba_one([2, 1])})
