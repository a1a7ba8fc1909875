"""A scripted stand-in for three model APIs, on 127.0.0.1. Standard library only.

Speaks Anthropic Messages, OpenAI Responses and Gemini generateContent (streamed).
A script is {"main": [step, ...], "sub": [step, ...]}. A step is a dict,
  {"text": "..."}                              a final answer
  {"tool": NAME, "input": {...}}               a function call
  {"tool": NAME, "raw": "..."}                 a free-form call (Responses only)
  {"status": 429, "body": {...}}               an HTTP error
with optional "say" (text before a call), "namespace" (Responses), "tokens" (input tokens to report, which is
how a test provokes auto-compaction) and "delay" (seconds); or a function from the
request body to such a dict.

Each request is put in a lane: "side" (titles, summaries; answered with SIDE_TEXT),
"sub" (its user text holds SUB_MARK) or "main". A lane that runs out answers "done".
"""

import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUB_MARK = "SUBTASK_MARK"
SIDE_TEXT = "<summary>MOCK_SUMMARY</summary>"
COMPACTION = re.compile(r"create a detailed summary|CONTEXT CHECKPOINT COMPACTION", re.IGNORECASE)


def user_texts(body):
    """One string per non-assistant message: its plain text, without tool traffic."""
    texts = []
    for item in body.get("messages") or body.get("input") or body.get("contents") or []:
        if item.get("role") in ("assistant", "model"):
            continue
        parts = item.get("content") or item.get("parts") or []
        if isinstance(parts, str):
            parts = [{"text": parts}]
        texts.append("\n".join(p.get("text") or p.get("encrypted_content") or "" for p in parts))
    return texts


def lane_of(body):
    texts = user_texts(body)
    has_tools = body.get("tools") or any("tools" in i for i in body.get("input") or [])
    if not has_tools or any(COMPACTION.search(t) for t in texts[-2:]):
        return "side"
    return "sub" if any(SUB_MARK in t for t in texts) else "main"


def anthropic(step, n, body):
    usage = {"input_tokens": step.get("tokens", 100), "output_tokens": 5}
    if "tool" in step:
        block = {"type": "tool_use", "id": f"toolu_{n:04}", "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step["text"]}
    message = {
        "id": f"msg_{n:04}",
        "type": "message",
        "role": "assistant",
        "content": [],
        "model": body.get("model"),
        "stop_reason": None,
        "usage": usage,
    }
    blocks = [(block, delta)]
    if "say" in step:
        blocks.insert(0, ({"type": "text", "text": ""}, {"type": "text_delta", "text": step["say"]}))

    events = [{"type": "message_start", "message": message}]
    for index, (block, delta) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    return [
        *events,
        {
            "type": "message_delta",
            "usage": usage,
            "delta": {"stop_reason": "tool_use" if "tool" in step else "end_turn"},
        },
        {"type": "message_stop"},
    ]


def said(text, n):
    content = [{"type": "output_text", "text": text}]
    return {"type": "message", "role": "assistant", "id": f"msg_{n:04}", "content": content}


def responses(step, n, _body):
    if "raw" in step:
        item = {"type": "custom_tool_call", "call_id": f"call_{n:04}", "name": step["tool"], "input": step["raw"]}
    elif "tool" in step:
        item = {
            "type": "function_call",
            "call_id": f"call_{n:04}",
            "name": step["tool"],
            "arguments": json.dumps(step["input"]),
        }
    else:
        item = said(step["text"], n)
    if "namespace" in step:
        item["namespace"] = step["namespace"]
    tokens = step.get("tokens", 100)
    usage = {"input_tokens": tokens, "output_tokens": 5, "total_tokens": tokens + 5}
    items = [said(step["say"], n), item] if "say" in step else [item]
    return [
        {"type": "response.created", "response": {"id": f"resp_{n:04}"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {"id": f"resp_{n:04}", "usage": usage}},
    ]


def gemini(step, _n, _body):
    part = {"functionCall": {"name": step["tool"], "args": step["input"]}} if "tool" in step else {"text": step["text"]}
    parts = [{"text": step["say"]}, part] if "say" in step else [part]
    tokens = step.get("tokens", 100)
    return [
        {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": tokens, "totalTokenCount": tokens + 5},
        }
    ]


ROUTES = {"/messages": anthropic, "/responses": responses, ":streamGenerateContent": gemini, ":generateContent": gemini}


class MockModel(ThreadingHTTPServer):
    """Serves in a background thread; `requests` holds every model request seen."""

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = {lane: list(steps) for lane, steps in script.items()}
        self.requests, self.lock = [], threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, path, body):
        lane = lane_of(body)
        with self.lock:
            self.requests.append({"path": path, "lane": lane, "body": body})
            queue = self.script.get(lane)
            step = queue.pop(0) if queue else {"text": SIDE_TEXT if lane == "side" else "done"}
            return (step(body) if callable(step) else step), len(self.requests)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, kind, text):
        data = text.encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        self.reply(404, "application/json", "{}")

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.split("?")[0]
        if path.endswith(("count_tokens", ":countTokens")):
            return self.reply(200, "application/json", '{"input_tokens":100,"totalTokens":100}')
        encode = next((f for end, f in ROUTES.items() if path.endswith(end)), None)
        if encode is None:
            return self.do_GET()
        body = json.loads(raw)
        step, n = self.server.next_step(path, body)
        time.sleep(step.get("delay", 0))
        if "status" in step:
            return self.reply(step["status"], "application/json", json.dumps(step["body"]))
        events = encode(step, n, body)
        if path.endswith(":generateContent"):
            return self.reply(200, "application/json", json.dumps(events[0]))
        self.reply(
            200,
            "text/event-stream",
            "".join((f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events),
        )
