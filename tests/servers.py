"""Model servers on this machine's loopback address, each answering as the real one that it is named after."""

import itertools
import json
import random
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Request:
    path: str
    headers: Any
    body: Any


@dataclass
class Reply:
    body: Any = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


# In place of a reply: the connection is closed before any answer, or in the middle of one.
DROP, CUT = object(), object()


class Server(ThreadingHTTPServer):
    """`answer` turns a Request into a Reply, or just its body. It can be exchanged while the server runs."""

    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def inputs(self):
        return [text for request in self.requests for text in request.body["inputs"]]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(request := Request(self.path, self.headers, json.loads(content or "null")))
        reply = self.server.answer(request)
        if reply in (DROP, CUT):
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n[[" if reply is CUT else b"")
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass


def scored(predict, texts, labels=("negative", "positive")):
    """The best label comes first, as on the real servers."""
    rows = ([{"label": a, "score": float(b)} for a, b in zip(labels, row, strict=True)] for row in predict(texts))
    return [sorted(row, key=lambda each: -each["score"]) for row in rows]


def classifier(predict, labels=("negative", "positive")):
    return lambda request: scored(predict, request.body["inputs"], labels)


def text_embeddings_inference(predict, most_inputs=32, most_words=512):
    """/predict, by router/src/http/types.rs and server.rs, and core/src/tokenization.rs."""

    def answer(request):
        inputs = request.body["inputs"]
        single = isinstance(inputs[0], str)
        batch = [inputs] if single else inputs
        if any(len(each) > 2 or not all(isinstance(part, str) for part in each) for each in batch):
            return Reply("Failed to deserialize the JSON body into the target type: inputs: invalid length 3", 422)
        if len(batch) > most_inputs:
            error = f"batch size {len(batch)} > maximum allowed batch size {most_inputs}"
            return Reply({"error": error, "error_type": "Validation"}, 413)
        if not all(map(any, batch)):
            return Reply({"error": "`inputs` cannot be empty", "error_type": "Empty"}, 400)
        if not request.body.get("truncate") and any(len(" ".join(each).split()) > most_words for each in batch):
            return Reply(
                {"error": f"`inputs` must have less than {most_words} tokens", "error_type": "Validation"}, 413
            )
        rows = scored(predict, [each[0] if len(each) == 1 else tuple(each) for each in batch])
        return rows[0] if single else rows

    return answer


def inference_toolkit(pipeline):
    """Hugging Face's default container: handler.py calls the pipeline, and webservice_starlette.py words its errors."""

    def answer(request):
        try:
            return pipeline(request.body["inputs"], **request.body.get("parameters", {}))
        except Exception as error:
            return Reply({"error": str(error)}, 400)

    return answer


def openai(first_tokens):
    """`first_tokens` gives (token, log-probability) for a prompt or a list of messages, the likeliest first."""

    def answer(request):
        body, path = request.body, request.path.partition("?")[0]
        chat = path.endswith("/chat/completions")
        if not path.endswith("/completions") or ("messages" if chat else "prompt") not in body:
            return Reply({"error": {"message": "Invalid request", "type": "invalid_request_error"}}, 400)
        if "logprobs" not in body:
            label = max(first_tokens(body["messages"]), key=lambda each: each[1])[0]
            quotes = re.findall(r"\w+", body["messages"][-1]["content"])[-1:]
            return {"choices": [{"message": {"content": json.dumps({"label": label, "quotes": quotes})}}]}
        wanted = body["top_logprobs"] if chat else body["logprobs"]
        if wanted > (20 if chat else 5) or (chat and body["logprobs"] is not True):
            return Reply({"error": {"message": "Invalid logprobs", "type": "invalid_request_error"}}, 400)
        tokens = first_tokens(body["messages"] if chat else body["prompt"])[:wanted]
        listed = [{"token": token, "logprob": logprob} for token, logprob in tokens]
        logprobs = {"content": [listed[0] | {"top_logprobs": listed}]} if chat else {"top_logprobs": [dict(tokens)]}
        return {"choices": [{"index": 0, "finish_reason": "length", "logprobs": logprobs}]}

    return answer


def flaky(answer):
    """One request in five is answered with 429 or 503, and one in twenty-five loses its connection."""
    draws = random.Random(0)
    busy = itertools.cycle([Reply({"error": "Model is overloaded"}, 429, {"Retry-After": "0"}), Reply("", 503)])
    broken = itertools.cycle([DROP, CUT])

    def unreliable(request):
        draw = draws.random()
        return next(busy) if draw < 0.2 else next(broken) if draw < 0.24 else answer(request)

    return unreliable


def delayed(answer, seconds):
    def slow(request):
        time.sleep(seconds)
        return answer(request)

    return slow
