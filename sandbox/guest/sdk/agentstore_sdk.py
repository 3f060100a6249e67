"""The SDK of packaged agents. agentstore_sdk.ts is its twin, and shared test vectors keep the two alike."""
from __future__ import annotations

import asyncio
import hashlib
import inspect
import json
import os
import re
import threading
import traceback
from pathlib import Path
from typing import Any, Callable

__all__ = ["Agent"]

_LONGEST_NAME = 200
_EXIT_SECONDS = 1.5
_sending = threading.Lock()
_saving = threading.Lock()
_unanswered: list[str] = []


class Agent:
    """Subclass this and write handle_message. Any of the three hooks may be async."""

    def setup(self) -> Any:
        """Called once, before the first message."""

    def handle_message(self, content: str, message_id: str) -> Any:
        """Called for each message, which it must answer with send_response or send_error."""
        raise NotImplementedError("the agent has no handle_message")

    def teardown(self) -> Any:
        """Called once, when the conversation ends."""

    def send_response(self, content: str, message_id: str | None = None) -> None:
        _answer("response", message_id, content=content)

    def send_error(self, error: str | BaseException, message_id: str | None = None) -> None:
        _answer("error", message_id, error=str(error))

    def send_activity(self, tool: str, description: str, message_id: str | None = None) -> None:
        _send("activity", _id_of(message_id), tool=tool, description=description)

    def save_state(self, key: str, value: Any) -> None:
        """Keeps a JSON value. However the agent ends, the key holds the old value or the new one."""
        text, path = json.dumps(value, allow_nan=False), _state_file(key)
        with _saving, open(path.with_suffix(".part"), "w") as part:
            part.write(text)
            part.flush()
            os.fsync(part.fileno())
            os.replace(part.name, path)

    def load_state(self, key: str, default: Any = None) -> Any:
        try:
            return json.loads(_state_file(key).read_bytes())
        except FileNotFoundError:
            return default

    def delete_state(self, key: str) -> None:
        _state_file(key).unlink(missing_ok=True)


def serve(create_agent: Callable[[], Any]) -> None:
    """Speaks the protocol on standard input and output until the host says to stop."""
    status = 1
    try:
        _converse(create_agent)
        status = 0
    finally:
        # Python would wait for ever for a thread that the agent has left running.
        last_resort = threading.Timer(_EXIT_SECONDS, os._exit, [status])
        last_resort.daemon = True
        last_resort.start()


def _converse(create_agent: Callable[[], Any]) -> None:
    # A program that the agent starts must not read the messages away.
    messages = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    loop = asyncio.new_event_loop()

    def settle(result: Any) -> Any:
        return loop.run_until_complete(result) if inspect.isawaitable(result) else result

    def read_line() -> Any:
        # The agent's background tasks go on meanwhile.
        return settle(loop.run_in_executor(None, messages.readline)) if asyncio.all_tasks(loop) else messages.readline()

    agent = settle(create_agent())
    if not isinstance(agent, Agent):
        raise TypeError("the entry point must return an Agent")
    settle(agent.setup())
    _write({"type": "ready"})
    for line in map(json.loads, iter(read_line, b"")):
        if line["type"] == "shutdown":
            break
        _unanswered[:] = [line["message_id"]]
        try:
            settle(agent.handle_message(line["content"], line["message_id"]))
            if _unanswered:
                _answer("error", None, error="The agent did not answer the message.")
        except (Exception, asyncio.CancelledError) as error:
            traceback.print_exc()
            _answer("error", line["message_id"], error=f"{type(error).__name__}: {error}")
    settle(agent.teardown())


def _id_of(message_id: str | None) -> str | None:
    return next(iter(_unanswered), None) if message_id is None else str(message_id)


def _answer(kind: str, message_id: str | None, **texts: str) -> None:
    answered = _id_of(message_id)
    _send(kind, answered, **texts)
    if answered in _unanswered:
        _unanswered.clear()


def _send(kind: str, message_id: str | None, **texts: str) -> None:
    for name, text in texts.items():
        if not isinstance(text, str):
            raise TypeError(f"{name} must be text")
    _write({"type": kind, **texts, "message_id": message_id})


def _write(line: dict[str, Any]) -> None:
    # The first line break ends whatever the agent has printed without one.
    data = f"\n{json.dumps(line, ensure_ascii=False)}\n".encode(errors="backslashreplace")
    with _sending:
        while data:
            data = data[os.write(1, data):]


def _state_file(key: str) -> Path:
    """Capitals are spelt out too, since some file systems do not tell them from small letters."""
    if not isinstance(key, str) or not key:
        raise TypeError("a key must be text, and not empty")
    name = re.sub(rb"[^a-z0-9_-]", lambda byte: b"%%%02X" % byte[0][0], key.encode()).decode()
    if len(name) > _LONGEST_NAME:
        name = "=" + hashlib.sha256(key.encode()).hexdigest()
    return Path(os.environ["AGENT_STATE_DIR"], f"{name}.json")
