"""A loopback server that speaks Gemini's protocol, and answers from the schema that it is sent."""

import json
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "secret-key-for-tests"
SWITCHES = ("GOOGLE_", "GEMINI_", "GCE_", "CLOUDSDK_", "OPENAI_")
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


def answer(schema, text=""):
    """A valid reply that depends on the text alone."""
    reply = {}
    for name, own in schema["properties"].items():
        fields, pick = own["properties"], zlib.crc32(f"{name}{text}".encode())
        reply[name] = {"evidence": "", "reason": "It fits the guide."}
        if "value" in fields:
            reply[name]["value"] = fields["value"]["enum"][pick % len(fields["value"]["enum"])]
        elif pick % 5:
            reply[name] |= {"verdict": "accept", "correction": None}
        else:
            reply[name] |= {"verdict": "reject", "correction": fields["correction"]["anyOf"][0]["enum"][0]}
    return reply


def text_of(request):
    return request["contents"][0]["parts"][0]["text"]


def said(text, finish="STOP", version="gemini-3.5-flash-lite"):
    return {
        "candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": finish}],
        "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 60, "thoughtsTokenCount": 40},
        "modelVersion": version,
    }


def refusal(code, status, message="No.", details=(), headers=None):
    return code, {"error": {"code": code, "status": status, "message": message, "details": details}}, headers or {}


class Server(ThreadingHTTPServer):
    """`script` maps words in a prompt to its next replies: a body, (status, body, headers), "hang" or "drop"."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.jobs = {}, [], []
        self.version, self.delay, self.state, self.receipt = "gemini-3.5-flash-lite", 0, "SUCCEEDED", None
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def asked(self, words):
        return [request for request in self.requests if words in text_of(request)]

    def reply(self, request):
        for words, replies in self.script.items():
            if words in text_of(request):
                with suppress(IndexError):
                    return replies.pop(0)
        schema = request["generationConfig"]["responseJsonSchema"]
        return said(json.dumps(answer(schema, text_of(request))), version=self.version)

    def job(self, number, *, replies=False):
        batch = self.jobs[number]
        about = {"displayName": batch["displayName"], "state": f"BATCH_STATE_{self.state}"}
        if replies and self.state == "SUCCEEDED":
            entries = [
                {"metadata": entry["metadata"], **(reply[1] if isinstance(reply, tuple) else {"response": reply})}
                for entry in reversed(batch["inputConfig"]["requests"]["requests"])
                for reply in [self.reply(entry["request"])]
            ]
            about["output"] = {"inlinedResponses": {"inlinedResponses": entries}}
        return {"name": f"batches/{number}", "metadata": about}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/chat/completions":
            text = json.dumps(answer(body["response_format"]["json_schema"]["schema"]))
            usage = {"prompt_tokens": 1000, "completion_tokens": 100}
            self.send({"choices": [{"message": {"content": text}}], "usage": usage, "model": "local-1"})
        elif (key := self.headers["x-goog-api-key"]) != KEY:
            server.requests.append(body)
            self.send(refusal(400, "INVALID_ARGUMENT", f"API key not valid: {key}", [{"reason": "API_KEY_INVALID"}]))
        elif self.path.endswith(":batchGenerateContent"):
            server.jobs.append(body["batch"])
            self.send(server.receipt or server.job(len(server.jobs) - 1))
        else:
            server.requests.append(body | {"path": self.path, "at": time.monotonic()})
            time.sleep(server.delay)
            self.send(server.reply(body))

    def do_GET(self):
        last = self.path.partition("?")[0].rpartition("/")[2]
        if last == "batches":
            self.send({"operations": [self.server.job(number) for number in range(len(self.server.jobs))]})
        elif int(last) < len(self.server.jobs):
            self.send(self.server.job(int(last), replies=True))
        else:
            self.send(refusal(404, "NOT_FOUND"))

    def send(self, reply):
        if reply in ("hang", "drop"):
            self.server.closing.wait(60 * (reply == "hang"))
            self.close_connection = True
            return
        status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(data), "Content-Type": "application/json", **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
