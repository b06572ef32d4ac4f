"""A web service that loads a model file once, and answers each POST of one JSON row.

    MODEL=model.nbfast gunicorn --preload --workers 2 --threads 4 --chdir examples service:app
    curl --data '{"age": 39, "plan": "team"}' http://127.0.0.1:8000/

A row is whatever the model's `predict_one` takes: an object, a list or a string. For a saved `Decision`, the label
is its action.
"""

import json
import os

import nbfast

MOST_BYTES = 1_000_000
model = nbfast.load(os.environ["MODEL"])


def answer(environ):
    if environ["REQUEST_METHOD"] != "POST":
        return "405 Method Not Allowed", {"error": "POST one row as JSON."}
    body = environ["wsgi.input"].read(MOST_BYTES + 1)
    if len(body) > MOST_BYTES:
        return "413 Content Too Large", {"error": f"A row may have at most {MOST_BYTES:,} bytes."}
    try:
        row = json.loads(body)
        return "200 OK", {"label": model.predict_one(row), "probabilities": model.predict_proba_one(row)}
    except (ValueError, TypeError, RecursionError) as error:
        return "400 Bad Request", {"error": str(error)}


def app(environ, start_response):
    status, content = answer(environ)
    start_response(status, [("Content-Type", "application/json")])
    return [json.dumps(content).encode()]
