"""A text filter that classifies, takes corrections while it serves, and saves itself.

    MODEL=filter.nbfast gunicorn --workers 1 --threads 4 --chdir examples live_filter:app
    curl --data '{"text": "Win a prize", "label": "spam"}' http://127.0.0.1:8000/learn
    curl --data '{"text": "A prize for you"}' http://127.0.0.1:8000/classify
    curl --data '{"text": "Win a prize", "label": "spam"}' http://127.0.0.1:8000/unlearn

Run one worker, as each process would learn apart. Anyone who can reach it can teach it, so put it behind a login.
"""

import atexit
import json
import os
import threading
from pathlib import Path

import nbfast

MOST_BYTES, CHANGES_PER_SAVE = 1_000_000, 100


class Filter:
    def __init__(self, path):
        self.path, self.unsaved, self.saving = path, 0, threading.Lock()
        self.model = nbfast.load(path) if path.exists() else nbfast.TextNB().partial_fit([], [], ["ham", "spam"])

    def classify(self, text):
        chances = self.model.predict_proba_one(text)
        return {"label": max(chances, key=chances.get), "probabilities": chances}

    def learn(self, text, label):
        self.model.learn_one(text, label)
        return self.note_change(text)

    def unlearn(self, text, label):
        self.model.unlearn_one(text, label)
        return self.note_change(text)

    def note_change(self, text):
        with self.saving:
            self.unsaved += 1
        self.save(least_changes=CHANGES_PER_SAVE)
        return self.classify(text)

    def save(self, least_changes=1):
        with self.saving:  # so that an older model never replaces a newer one
            if self.unsaved >= least_changes:
                self.model.save(self.path)
                self.unsaved = 0


live = Filter(Path(os.environ["MODEL"]))
atexit.register(live.save)
ROUTES = {"/classify": live.classify, "/learn": live.learn, "/unlearn": live.unlearn}


def answer(environ):
    if environ["REQUEST_METHOD"] != "POST" or environ["PATH_INFO"] not in ROUTES:
        return "404 Not Found", {"error": f"POST JSON to one of {list(ROUTES)}."}
    body = environ["wsgi.input"].read(MOST_BYTES + 1)
    if len(body) > MOST_BYTES:
        return "413 Content Too Large", {"error": f"A request may have at most {MOST_BYTES:,} bytes."}
    try:
        return "200 OK", ROUTES[environ["PATH_INFO"]](**json.loads(body))
    except (ValueError, TypeError, RecursionError) as error:
        return "400 Bad Request", {"error": str(error)}


def app(environ, start_response):
    status, content = answer(environ)
    start_response(status, [("Content-Type", "application/json")])
    return [json.dumps(content).encode()]
