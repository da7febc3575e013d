"""The Model Context Protocol on stdio, as far as a server with nothing but tools needs it.

The official SDK takes over a second to import, and Codex gives a server one second to start.
The tests hold this module to the SDK's client. A client either opens with `initialize`, or, from
the revision of 2026-07-28, says who it is in every request.
"""

import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO

Message = dict[str, Any]

_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSION = "2026-07-28"
_META = "io.modelcontextprotocol/"
_CAPABILITIES: Message = {"tools": {}}
_NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}
_ROOTS_SECONDS = 5.0
_PARSE_ERROR, _BAD_REQUEST, _NO_METHOD, _BAD_PARAMS = -32700, -32600, -32601, -32602


@dataclass(frozen=True)
class ToolCall:
    """`roots` holds the URIs of the client's working folders, if it names any."""

    name: str
    arguments: Message
    client: str
    roots: list[str]
    session: object = None  # the id of the conversation, which Codex gives with each call


@dataclass
class Server:
    info: Message
    instructions: str
    tools: list[Message]
    call_tool: Callable[[ToolCall], Message]
    _hello: Message = field(default_factory=dict)
    _awaited: dict[str, Future[Any]] = field(default_factory=dict)
    _calls: dict[str, Future[None]] = field(default_factory=dict)
    _sending: threading.Lock = field(default_factory=threading.Lock)

    def serve(self, reader: BinaryIO, writer: BinaryIO) -> None:
        """Answer until the client closes its end, and finish the calls that it has made."""
        self._writer = writer
        # Tools run one at a time, since each enters the client's folder.
        with ThreadPoolExecutor(max_workers=1) as self._worker:
            for line in reader:
                if line.strip():
                    self._receive(line)

    def _receive(self, line: bytes) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            self._refuse(None, _PARSE_ERROR, "The message is not JSON.")
            return
        if not isinstance(message, dict):
            self._refuse(None, _BAD_REQUEST, "The message is not a JSON object.")
            return
        method, params = message.get("method"), _object(message, "params")
        if method is None:
            if awaited := self._awaited.pop(str(message.get("id")), None):
                awaited.set_result(message.get("result"))
        elif "id" in message:
            self._answer(message["id"], method, params)
        elif method == "notifications/cancelled":
            # A call that has started runs on, since a write is never left half done.
            call = self._calls.pop(str(params.get("requestId")), None)
            if call:
                call.cancel()

    def _answer(self, id: object, method: object, params: Message) -> None:
        about = {"capabilities": _CAPABILITIES, "instructions": self.instructions}
        if method == "initialize":
            self._hello = params
            version = params.get("protocolVersion")
            if version not in _HANDSHAKE_VERSIONS:
                version = _HANDSHAKE_VERSIONS[-1]
            self._reply(id, params, {"protocolVersion": version, "serverInfo": self.info, **about})
        elif method == "server/discover":
            self._reply(
                id, params, {"supportedVersions": [_STATELESS_VERSION], **about, **_NOT_CACHED}
            )
        elif method == "ping":
            self._reply(id, params, {})
        elif method == "tools/list":
            self._reply(id, params, {"tools": self.tools, **_NOT_CACHED})
        elif method != "tools/call":
            self._refuse(id, _NO_METHOD, f"There is no method {method}.")
        elif params.get("name") not in [tool["name"] for tool in self.tools]:
            self._refuse(id, _BAD_PARAMS, f"There is no tool {params.get('name')}.")
        else:
            self._calls = {key: call for key, call in self._calls.items() if not call.done()}
            self._calls[str(id)] = self._worker.submit(self._call, id, params)

    def _call(self, id: object, params: Message) -> None:
        """Run a tool. The client is asked for its folder each time, since an agent may move."""
        answer: object = None
        if _is_stateless(params):
            client = _object(params, "_meta", f"{_META}clientInfo")
            answer = _object(params, "inputResponses", "roots")
            has_roots = "roots" in _object(params, "_meta", f"{_META}clientCapabilities")
            if has_roots and "inputResponses" not in params:
                # The client now repeats the call, with its answer.
                asked = {"roots": {"method": "roots/list"}}
                self._reply(id, params, {"resultType": "input_required", "inputRequests": asked})
                return
        else:
            client = _object(self._hello, "clientInfo")
            if "roots" in _object(self._hello, "capabilities"):
                answer = self._ask("roots/list")
        arguments, name = _object(params, "arguments"), str(client.get("name", ""))
        session = _object(params, "_meta").get("sessionId")
        call = ToolCall(params["name"], arguments, name, _uris(answer), session)
        self._reply(id, params, self.call_tool(call))

    def _ask(self, method: str) -> object:
        """Return the client's result, or None if it refuses or does not answer."""
        id = os.urandom(8).hex()
        awaited = self._awaited[id] = Future()
        self._send({"id": id, "method": method})
        try:
            return awaited.result(_ROOTS_SECONDS)
        except TimeoutError:
            return None

    def _reply(self, id: object, params: Message, result: Message) -> None:
        if _is_stateless(params):
            result = {
                "resultType": "complete",
                "_meta": {f"{_META}serverInfo": self.info},
                **result,
            }
        self._send({"id": id, "result": result})

    def _refuse(self, id: object, code: int, message: str) -> None:
        self._send({"id": id, "error": {"code": code, "message": message}})

    def _send(self, message: Message) -> None:
        with self._sending, suppress(BrokenPipeError):  # The client may have gone.
            self._writer.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self._writer.flush()


def take_stdio() -> tuple[BinaryIO, BinaryIO]:
    """Return stdin and stdout for the protocol's sole use, out of reach of git and its hooks."""
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return reader, writer


def _is_stateless(params: Message) -> bool:
    return f"{_META}protocolVersion" in _object(params, "_meta")


def _object(value: object, *keys: str) -> Message:
    """Return the JSON object under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _uris(answer: object) -> list[str]:
    roots = _object(answer).get("roots")
    if not isinstance(roots, list):
        return []
    return [str(_object(root).get("uri")) for root in roots]
