"""A stand-in for a model's API on loopback. It plays a script and records what it is sent."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}


@dataclass
class Call:
    """A step of a script in which the model calls a tool. A plain string is a spoken reply."""

    tool: str
    arguments: dict
    namespace: str | None = None  # For a tool of Codex's that is not called from JavaScript.


class ScriptedModel(ThreadingHTTPServer):
    """Speaks the Messages API to Claude Code, and the Responses API to Codex."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.prompt = ""
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_step(self, request):
        """Only the conversation with `prompt` follows the script. A subagent just finishes."""
        self.requests.append(request)
        if self.script and self.prompt in text_of(request):
            return self.script.pop(0)
        return "Done."


def text_of(value):
    """Return every string in a part of a request, joined, as the model would read them."""
    if isinstance(value, dict):
        return text_of(list(value.values()))
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    return value if isinstance(value, str) else ""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events_for = {"/v1/messages": _messages_events, "/v1/responses": _responses_events}
        route = self.path.partition("?")[0]
        if route not in events_for:
            self.send_error(404)
            return
        step = self.server.next_step(request)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events_for[route](step, len(self.server.requests)):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _messages_events(step, number):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        reason = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step}
        reason = "end_turn"
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": USAGE},
        {"type": "message_stop"},
    ]


def _responses_events(step, number):
    if isinstance(step, Call) and step.namespace:
        item = {
            "type": "function_call",
            "call_id": f"call_{number}",
            "namespace": step.namespace,
            "name": step.tool,
            "arguments": json.dumps(step.arguments),
        }
    elif isinstance(step, Call):
        item = {
            "type": "custom_tool_call",
            "call_id": f"call_{number}",
            "namespace": "functions",
            "name": "exec",
            "input": f"text(await tools.{step.tool}({json.dumps(step.arguments)}))",
        }
    else:
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    response = {"id": f"resp_{number}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": USAGE}},
    ]
