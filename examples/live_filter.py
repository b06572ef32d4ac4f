"""A text filter that takes corrections while it serves, from any number of worker processes.

    LOG=feedback.db gunicorn --workers 2 --threads 4 --chdir examples live_filter:app
    curl --data '{"text": "Win a prize", "label": "spam", "batch": "monday"}' http://127.0.0.1:8000/learn
    curl --data '{"text": "A prize for you"}' http://127.0.0.1:8000/classify
    curl --data '{"batch": "monday"}' http://127.0.0.1:8000/roll_back

Feedback is in a SQLite log before it is acknowledged, and each worker reads what is new there before it answers. So all
have the same model, and one that is killed loses nothing. MODEL may name a model file to start from, which is only
read. Anyone who can reach the filter can teach it, so put it behind a login. The log holds the texts, so guard it too.
"""

import json
import os
import sqlite3
import threading
from functools import cached_property

import nbfast

MOST_BYTES = 1_000_000
# A row without a text rolls back the earlier rows of its batch.
LOG = "CREATE TABLE IF NOT EXISTS log (id INTEGER PRIMARY KEY, batch TEXT, text TEXT, label)"
STANDING = """SELECT text, label FROM log WHERE id > ? AND id <= ? AND text IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM log AS later WHERE later.batch = log.batch AND later.text IS NULL AND later.id > log.id
) ORDER BY id"""


def first_model():
    if "MODEL" in os.environ:
        return nbfast.load(os.environ["MODEL"])
    return nbfast.TextNB().partial_fit([], [], ["ham", "spam"])


class Filter:
    def __init__(self, path):
        self.path, self.lock = path, threading.Lock()
        self.model, self.last_read = None, 0

    @cached_property
    def log(self):
        """Opened by the first request, since a connection must not cross a fork."""
        log = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
        log.executescript(f"{LOG}; CREATE INDEX IF NOT EXISTS rollbacks ON log (batch) WHERE text IS NULL")
        return log

    def catch_up(self):
        """Learn what is new. After a rollback, start again, since unlearning would leave a trace."""
        news = self.log.execute("SELECT max(id), max(text IS NULL) FROM log WHERE id > ?", [self.last_read])
        ((newest, has_rollback),) = news.fetchall()
        model, self.model = self.model, None  # so that one which fails halfway is not used
        if model is None or has_rollback:
            model, self.last_read = first_model(), 0
            ((newest,),) = self.log.execute("SELECT max(id) FROM log").fetchall()
        if newest is not None:
            for text, label in self.log.execute(STANDING, [self.last_read, newest]).fetchall():
                model.learn_one(text, label)
            self.last_read = newest
        self.model = model

    def classify(self, text):
        with self.lock:
            self.catch_up()
            return {"label": self.model.predict_one(text), "probabilities": self.model.predict_proba_one(text)}

    def learn(self, text, label, batch=None):
        with self.lock:
            self.catch_up()
            labels = self.model.classes_.tolist()
            if not isinstance(text, str) or label not in labels:  # which no worker could learn
                raise ValueError(f"text must be a string, and label one of {labels}.")
            self.append(batch, text, labels[labels.index(label)])
        return self.classify(text)

    def roll_back(self, batch):
        with self.lock:
            if not self.log.execute("SELECT 1 FROM log WHERE batch = ? LIMIT 1", [str(batch)]).fetchall():
                raise ValueError(f"There is no batch {batch!r}.")
            self.append(batch, None, None)
        return {"rolled_back": batch}

    def append(self, batch, text, label):
        with self.log:
            row = None if batch is None else str(batch), text, label
            self.log.execute("INSERT INTO log (batch, text, label) VALUES (?, ?, ?)", row)


live = Filter(os.environ["LOG"])
ROUTES = {"/classify": live.classify, "/learn": live.learn, "/roll_back": live.roll_back}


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
