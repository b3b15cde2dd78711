"""A small LSP client that drives livetype and its peers in the same way."""

from __future__ import annotations

import bisect
import contextlib
import json
import os
import queue
import shlex
import signal
import subprocess
import threading
import time
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

HOME = Path(os.environ.get("SCOREBOARD_HOME", Path.home() / ".cache/livetype-scoreboard"))
LIBS = HOME / "libs"
PEERS = HOME / "peers/bin"

SERVERS = {
    "livetype": [*shlex.split(os.environ.get("LIVETYPE", "livetype")), "server"],
    "jedi": [str(PEERS / "jedi-language-server")],
    "basedpyright": [str(PEERS / "basedpyright-langserver"), "--stdio"],
    "ty": [str(PEERS / "ty"), "server"],
    "pyrefly": [str(PEERS / "pyrefly"), "lsp"],
    "pyrefly-shapes": [str(PEERS / "pyrefly"), "lsp"],  # With its tensor-shape stubs.
    "zuban": [str(PEERS / "zuban"), "server"],
}

CAPABILITIES = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "completion": {"completionItem": {"resolveSupport": {"properties": ["documentation", "detail"]}}},
        "publishDiagnostics": {"versionSupport": True},
        "diagnostic": {},
    },
    "window": {"workDoneProgress": True},
    "workspace": {"workspaceFolders": True},
}


def position(text: str, offset: int) -> dict[str, int]:
    """Turn a string offset into an LSP position, counted in UTF-16 units."""
    start = text.rfind("\n", 0, offset) + 1
    width = len(text[start:offset].encode("utf-16-le")) // 2
    return {"line": text.count("\n", 0, offset), "character": width}


def shared_length(first: str, second: str) -> int:
    """The length of their common start."""
    lengths = range(1, min(len(first), len(second)) + 1)
    return bisect.bisect_left(lengths, True, key=lambda length: first[:length] != second[:length])


class Client:
    """One running server, with a workspace whose environment is the library venv."""

    def __init__(self, name: str, root: Path, env: dict[str, str] | None = None) -> None:
        # Peers run in their ordinary checking mode, not their strictest or their quietest.
        (root / "pyrightconfig.json").write_text('{"typeCheckingMode": "standard"}')
        stubs = [str(HOME / "shape-stubs")] if name == "pyrefly-shapes" else []
        (root / "pyrefly.toml").write_text(f"search-path = {json.dumps(stubs)}")
        path = f"{LIBS / 'bin'}{os.pathsep}{os.environ['PATH']}"
        self.process = subprocess.Popen(
            SERVERS[name],
            cwd=root,
            env={**os.environ, "VIRTUAL_ENV": str(LIBS), "PATH": path, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.name = name
        self.incomplete = False  # Whether the last completion list said that there is more.
        self.texts: dict[str, str] = {}
        self.pushed: dict[str, list[dict[str, Any]]] = {}
        self._replies: queue.Queue[dict[str, Any] | None] = queue.Queue()
        self.replied_at: dict[int, float] = {}
        self._count = 0
        self._write_lock = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()
        folder = {"uri": root.as_uri(), "name": root.name}
        hello = self.request(
            "initialize",
            {
                "processId": os.getpid(),
                "rootUri": root.as_uri(),
                "workspaceFolders": [folder],
                "capabilities": CAPABILITIES,
            },
        )
        if hello is None:
            raise RuntimeError(f"{name} did not answer initialize")
        self.pulls = "diagnosticProvider" in hello["capabilities"]
        self.notify("initialized", {})

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.request("shutdown", None, timeout=5)
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            self.notify("exit", None)
            self.process.wait(3)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def _send(self, message: dict[str, Any]) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        assert self.process.stdin
        with self._write_lock, contextlib.suppress(BrokenPipeError):
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self.process.stdin.flush()

    def _read(self) -> None:
        stream, size = self.process.stdout, 0
        assert stream
        while line := stream.readline():
            if line.lower().startswith(b"content-length:"):
                size = int(line.split(b":")[1])
            elif not line.strip():
                self._receive(json.loads(stream.read(size)))
        self._replies.put(None)

    def _receive(self, message: dict[str, Any]) -> None:
        method = message.get("method")
        if method is None:
            self.replied_at[message["id"]] = time.perf_counter()
            self._replies.put(message)
        elif method == "textDocument/publishDiagnostics":
            self.pushed[message["params"]["uri"]] = message["params"]["diagnostics"]
        elif method == "workspace/configuration":
            self._send({"id": message["id"], "result": [None] * len(message["params"]["items"])})
        elif "id" in message:
            self._send({"id": message["id"], "result": None})

    def notify(self, method: str, params: Any) -> None:
        self._send({"method": method, "params": params})

    def ask(self, method: str, params: Any) -> int:
        """Send a request without waiting. Returns its key in `replied_at`."""
        self._count += 1
        self._send({"id": self._count, "method": method, "params": params})
        return self._count

    def request(self, method: str, params: Any, timeout: float = 120) -> Any:
        """Return the result, or None on an error reply, a time-out or a dead server."""
        ident, deadline = self.ask(method, params), time.monotonic() + timeout
        while self.process.poll() is None:
            try:
                reply = self._replies.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                break
            if reply is None:
                break
            if reply.get("id") == ident:
                return reply.get("result")
        return None

    def open(self, path: Path, text: str) -> str:
        path.write_text(text, encoding="utf-8")
        uri = path.as_uri()
        self.texts[uri] = text
        document = {"uri": uri, "languageId": "python", "version": self._count, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})
        return uri

    def close(self, uri: str) -> None:
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def change(self, uri: str, text: str) -> float:
        """Send the smallest single edit that turns the open text into `text`; return when."""
        old = self.texts[uri]
        head = shared_length(old, text)
        tail = shared_length(old[head:][::-1], text[head:][::-1])
        span = {"start": position(old, head), "end": position(old, len(old) - tail)}
        self.texts[uri] = text
        self._count += 1
        sent = time.perf_counter()
        self.notify(
            "textDocument/didChange",
            {
                "textDocument": {"uri": uri, "version": self._count},
                "contentChanges": [{"range": span, "text": text[head : len(text) - tail]}],
            },
        )
        return sent

    def diagnostics(self, uri: str) -> list[dict[str, Any]]:
        """Wait for the document's analysis to settle, and return what the server reports."""
        if self.pulls:
            report = self.request("textDocument/diagnostic", {"textDocument": {"uri": uri}})
            return (report or {}).get("items", [])
        deadline = time.monotonic() + 10
        while uri not in self.pushed and time.monotonic() < deadline:
            time.sleep(0.02)
        return self.pushed.get(uri, [])

    def at(self, uri: str, offset: int) -> dict[str, Any]:
        return {"textDocument": {"uri": uri}, "position": position(self.texts[uri], offset)}

    def complete(self, uri: str, offset: int) -> set[str]:
        result = self.request("textDocument/completion", self.at(uri, offset)) or []
        items = result["items"] if isinstance(result, dict) else result
        self.incomplete = isinstance(result, dict) and result.get("isIncomplete", False)
        return {item["label"].split("(")[0] for item in items}

    def hover(self, uri: str, offset: int) -> str:
        result = self.request("textDocument/hover", self.at(uri, offset)) or {}
        contents = result.get("contents", "")
        parts = contents if isinstance(contents, list) else [contents]
        return "\n".join(part["value"] if isinstance(part, dict) else part for part in parts)

    def type_names(self, uri: str, offset: int) -> str:
        """The names that go-to-type-definition lands on, joined as a union."""
        names = set()
        for place in self.request("textDocument/typeDefinition", self.at(uri, offset)) or []:
            start, end = place["range"]["start"], place["range"]["end"]
            with contextlib.suppress(OSError, IndexError, UnicodeError):
                lines = Path(unquote(urlparse(place["uri"]).path)).read_text("utf-8").split("\n")
                names.add(lines[start["line"]][start["character"] : end["character"]])
        return " | ".join(sorted(names))
