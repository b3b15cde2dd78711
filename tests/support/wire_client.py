"""A blunt LSP client for tests that need control of every byte, or of the server's process."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

COMMAND = [sys.executable, "-m", "livetype_server"]
# Only a failing test waits this long. A cold import of a framework on a busy machine must fit.
PATIENCE_SECONDS = 120

PULLING = {
    "textDocument": {
        "diagnostic": {},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}}},
    }
}


def place(text, marker, encoding="utf-16"):
    """The position at which `marker` last starts in `text`. A `|` in it moves the position there."""
    before = text[: text.rindex(marker.replace("|", "")) + max(marker.find("|"), 0)]
    lines = before.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    codec, unit = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}[encoding]
    return {"line": len(lines) - 1, "character": len(lines[-1].encode(codec)) // unit}


class WireClient:
    def __init__(self, root, capabilities=PULLING, *, options=None, env=None, command=COMMAND, **hello):
        self.root = root
        self.texts = {}
        self.received = []
        self.settings = None  # What `workspace/configuration` is answered with, or a function of the scope.
        self.refuses = set()  # The server's requests that are answered with an error.
        self.encoding = "utf-16"
        self._count = 0
        self._changed = threading.Condition()
        self._writing = threading.Lock()
        self.process = subprocess.Popen(
            [*command, "server"],
            cwd=root,
            env={**os.environ, "VIRTUAL_ENV": sys.prefix, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        if capabilities is not None:
            hello = {"rootUri": root and root.as_uri(), "initializationOptions": options, **hello}
            self.greeting = self.request("initialize", {"capabilities": capabilities, **hello})
            self.encoding = self.greeting["capabilities"]["positionEncoding"]
            self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            self._reader.join()
            self.process.stdout.close()

    def _read(self):
        stream, size = self.process.stdout, 0
        while line := stream.readline():
            if line.startswith(b"Content-Length:"):
                size = int(line.split(b":")[1])
            elif line == b"\r\n":
                self._receive(json.loads(stream.read(size)))
        self._receive({"closed": True})

    def _receive(self, message):
        if "method" in message and "id" in message and not self.process.stdin.closed:
            result = None
            if message["method"] == "workspace/configuration":
                scopes = [item.get("scopeUri") for item in message["params"]["items"]]
                result = [
                    self.settings(scope) if callable(self.settings) else self.settings for scope in scopes
                ]
            refusal = (
                {"error": {"code": -32603, "message": "no"}} if message["method"] in self.refuses else {}
            )
            self.send({"id": message["id"], **(refusal or {"result": result})})
        with self._changed:
            self.received.append(message)
            self._changed.notify_all()

    def write(self, body):
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self.process.stdin.flush()

    def send(self, message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def notify(self, method, params=None):
        self.send({"method": method, "params": params})

    def start(self, method, params=None):
        self._count += 1
        self.send({"id": self._count, "method": method, "params": params})
        return self._count

    def wait(self, matches, since=0):
        """The first message from index `since` on that matches, whether it has come already or not."""

        def first():
            return next((each for each in self.received[since:] if "closed" in each or matches(each)), None)

        with self._changed:
            found = self._changed.wait_for(first, PATIENCE_SECONDS)
        assert found and "closed" not in found, f"It never came. The last messages: {self.received[-3:]}"
        return found

    def reply(self, ident):
        return self.wait(lambda message: "method" not in message and message["id"] == ident)

    def request(self, method, params=None):
        reply = self.reply(self.start(method, params))
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def error(self, method, params=None):
        return self.reply(self.start(method, params))["error"]

    def sent(self, method):
        return [message.get("params") for message in self.received if message.get("method") == method]

    def shown(self):
        """The pop-ups so far, less the one that only says what this kernel lacks."""
        return [
            each["message"] for each in self.sent("window/showMessage") if "Landlock" not in each["message"]
        ]

    def open(self, name, text):
        """`name` is a path, relative to the root or not, or a URI. Nothing is written to disk."""
        uri = name if isinstance(name, str) and ":" in name else Path(self.root or "", name).as_uri()
        self.texts[uri] = text
        document = {"uri": uri, "languageId": "python", "version": 0, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})
        return uri

    def edit(self, uri, old, new):
        """Replace the last `old` by an incremental change."""
        text = self.texts[uri]
        span = {"start": place(text, old, self.encoding), "end": place(text, old + "|", self.encoding)}
        self.texts[uri] = new.join(text.rsplit(old, 1))
        self._count += 1
        change = {
            "textDocument": {"uri": uri, "version": self._count},
            "contentChanges": [{"range": span, "text": new}],
        }
        self.notify("textDocument/didChange", change)

    def append(self, uri, text):
        end = place(self.texts[uri] + "$", "$", self.encoding)
        self.texts[uri] += text
        self._count += 1
        change = {"range": {"start": end, "end": end}, "text": text}
        self.notify(
            "textDocument/didChange",
            {"textDocument": {"uri": uri, "version": self._count}, "contentChanges": [change]},
        )

    def at(self, uri, marker):
        return {"textDocument": {"uri": uri}, "position": place(self.texts[uri], marker, self.encoding)}

    def diagnostics(self, uri):
        return self.request("textDocument/diagnostic", {"textDocument": {"uri": uri}})["items"]

    def codes(self, uri):
        return [each["code"] for each in self.diagnostics(uri)]

    def hover(self, uri, marker):
        """Hover's first line of code, or None."""
        found = self.request("textDocument/hover", self.at(uri, marker))
        return found and found["contents"]["value"].split("\n")[1]

    def labels(self, uri, marker):
        found = self.request("textDocument/completion", self.at(uri, marker))
        return {item["label"] for item in found["items"]} if found else set()
