"""JSON-RPC over pygls, with the promise that every request gets exactly one reply.

Handlers are called on the I/O thread and must not block. Any thread may send.
"""

from __future__ import annotations

import json
import logging
import re
import threading
from collections.abc import Callable
from typing import Any, BinaryIO

from lsprotocol import types
from lsprotocol.converters import get_converter
from pygls import exceptions, io_
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCProtocol
from pygls.server import JsonRPCServer

logger = logging.getLogger(__name__)

# Their handlers pick out the few fields that they need, and put up with anything else.
_UNTYPED = frozenset({types.INITIALIZE, types.INITIALIZED, types.WORKSPACE_DID_CHANGE_CONFIGURATION})
# Nine digits allow a gigabyte. More is no length that a client means, and could not be allocated.
_LENGTH_HEADER = re.compile(rb"content-length: *(\d{1,9}) *\r?\n\Z", re.IGNORECASE)
_LARGEST_UINTEGER = 2**31 - 1
# Stands for the result of a request of ours that the editor answered with an error.
REFUSED = object()


class Request:
    """One request from the client, which is open until it is replied to or cancelled."""

    def __init__(self, connection: Connection, ident: int | str) -> None:
        self.ident = ident
        self.is_over = False
        self.on_over: Callable[[], None] = lambda: None  # Called before the reply goes out.
        self._connection = connection

    def reply(self, result: object) -> None:
        self._connection.finish(self, {"result": result})

    def fail(self, error: JsonRpcException) -> None:
        self._connection.finish(self, {"error": error.to_response_error()})


class _Reader:
    """Finds the next header after a message whose stated length was wrong.

    The unread part of a body shares a line with that header, so pygls alone would miss it and all after it.
    """

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def readline(self) -> bytes:
        line = self._stream.readline()
        if header := _LENGTH_HEADER.search(line):
            return b"Content-Length: %b\r\n" % header[1]
        return b"Ignored\r\n" if line.strip() else line  # No other header matters.

    def read(self, n: int) -> bytes:
        return self._stream.read(n)


class _Writer:
    """Keeps each message whole, whichever thread sends it."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._lock = threading.Lock()

    def write(self, data: bytes) -> None:
        with self._lock:
            try:
                self._stream.write(data)
                self._stream.flush()
            except OSError as error:  # The editor has gone, and the end of its input will follow.
                logger.warning("Could not write to the editor: %s", error)

    def close(self) -> None:
        self._stream.close()


class Connection(JsonRPCProtocol):
    """pygls frames and converts the messages. Its own dispatch leaves some requests unanswered, and its
    document store miscounts lines, so neither is used."""

    def __init__(self, output: BinaryIO) -> None:
        converter = get_converter()
        converter.register_structure_hook(types.Position, _clamped_position)
        super().__init__(JsonRPCServer(JsonRPCProtocol, lambda: converter), converter)
        self._output = _Writer(output)
        self.set_writer(self._output)
        self.requests: dict[str, Callable[[Request, Any], None]] = {}
        self.notifications: dict[str, Callable[[Any], None]] = {}
        self.is_initialized = False
        self.is_shut_down = False
        self._open: dict[int | str, Request] = {}
        self._finishing = threading.Lock()
        self._stopped = threading.Event()

    def listen(self, stream: BinaryIO) -> None:
        """Handle messages until `exit` or the end of the stream."""
        io_.run(self._stopped, _Reader(stream), self, error_handler=self._unreadable)

    def get_message_type(self, method: str) -> Any:
        return types.METHOD_TO_TYPES.get(method, (None,))[0]

    def structure_message(self, data: dict[str, Any]) -> dict[str, Any]:
        return data  # Converted in `handle_message`, where a failure can be answered by its id.

    def handle_message(self, message: Any) -> None:
        if not isinstance(message, dict):
            self._send({"id": None, "error": exceptions.JsonRpcInvalidRequest().to_response_error()})
            return
        ident, method = message.get("id"), message.get("method")
        if "id" not in message and isinstance(method, str):
            self._notified(method, message.get("params"))
        elif not isinstance(ident, int | str):
            if "error" not in message:
                self._send({"id": None, "error": exceptions.JsonRpcInvalidRequest().to_response_error()})
        elif method is None and ("result" in message or "error" in message):
            self._handle_response(ident, REFUSED if "error" in message else message["result"])
        else:
            request = self._open[ident] = Request(self, ident)
            try:
                self._requested(request, method, message.get("params"))
            except JsonRpcException as error:
                request.fail(error)
            except Exception as error:
                logger.exception("%s failed", method)
                request.fail(exceptions.JsonRpcInternalError(repr(error)))

    def finish(self, request: Request, outcome: dict[str, object]) -> None:
        with self._finishing:
            if request.is_over:
                return
            request.is_over = True
            self._open.pop(request.ident, None)
        request.on_over()
        try:
            self._send({"id": request.ident, **outcome})
        except (AttributeError, TypeError, ValueError, RecursionError) as error:
            logger.exception("A reply could not be serialised")
            failure = exceptions.JsonRpcInternalError(repr(error))
            self._send({"id": request.ident, "error": failure.to_response_error()})

    def cancel_all(self, but: Request | None = None) -> None:
        for request in list(self._open.values()):
            if request is not but:
                request.fail(exceptions.JsonRpcRequestCancelled())

    def send_plain(self, method: str, params: dict[str, object]) -> None:
        """Notify by a method that lsprotocol has no type for."""
        self._send({"method": method, "params": params})

    def _send(self, message: dict[str, object]) -> None:
        # Plain dicts go straight to json; through the converter, a long list takes six times as long.
        body = json.dumps(
            {"jsonrpc": "2.0", **message}, separators=(",", ":"), default=self._serialize_message
        )
        self._output.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode("ascii"))

    def _requested(self, request: Request, method: object, params: object) -> None:
        if not isinstance(method, str) or self.is_shut_down:
            raise exceptions.JsonRpcInvalidRequest
        if method == types.INITIALIZE and self.is_initialized:
            raise exceptions.JsonRpcInvalidRequest("The server is already initialized")
        if method != types.INITIALIZE and not self.is_initialized:
            raise exceptions.JsonRpcServerNotInitialized
        if method not in self.requests:
            raise exceptions.JsonRpcMethodNotFound.of(method)
        self.requests[method](request, self.typed(method, params))

    def _notified(self, method: str, params: Any) -> None:
        try:
            if method == types.EXIT:
                self._stopped.set()
            elif method == types.CANCEL_REQUEST:
                if request := self._open.get(self.typed(method, params).id):
                    request.fail(exceptions.JsonRpcRequestCancelled())
            elif method in self.notifications and self.is_initialized and not self.is_shut_down:
                self.notifications[method](self.typed(method, params))
        except Exception as error:
            logger.warning("Ignored %s: %r", method, error)

    def typed(self, method: str, params: object) -> Any:
        params_type: Any = types.METHOD_TO_TYPES.get(method, (None, None, None))[2]
        if params_type is None or method in _UNTYPED:
            return params
        try:
            return self._converter.structure(params, params_type)
        except Exception as error:
            raise exceptions.JsonRpcInvalidParams(f"Invalid params for {method}: {error!r}") from error

    def _unreadable(self, error: Exception, _: type[JsonRpcException]) -> None:
        self._send({"id": None, "error": exceptions.JsonRpcParseError(str(error)).to_response_error()})


def _clamped_position(given: dict[str, int], _: object) -> types.Position:
    """Some clients say "the end" with 2**32 - 1. To refuse such an edit would leave our text out of step."""
    line, character = (int(max(0, min(given[name], _LARGEST_UINTEGER))) for name in ("line", "character"))
    return types.Position(line, character)
