"""What the HTTP stand-ins share: a loopback server, a request log and injected faults."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from werkzeug import Request, Response

from feedback_sweep_cli.loopback import LoopbackServer


@dataclass(frozen=True)
class Call:
    """One request. `name` is a Slack method, or a GitHub verb and path such as `GET /repos/a/b`."""

    name: str
    params: dict[str, Any]
    is_write: bool


@dataclass
class _Rule:
    matches: Callable[[Call], bool]
    action: Callable[[Call], Response | None]
    times: int | None
    after: bool


@dataclass
class StandIn:
    """A service on loopback. Subclasses say what a request is and how the service answers it."""

    calls: list[Call] = field(default_factory=list, init=False)
    _rules: list[_Rule] = field(default_factory=list, init=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False)

    def __enter__(self) -> Self:
        self._server = LoopbackServer(self._serve).__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.__exit__()

    @property
    def url(self) -> str:
        return self._server.url

    @property
    def writes(self) -> list[Call]:
        """Every attempt to write, whether or not it was accepted."""
        return [call for call in self.calls if call.is_write]

    def intercept(
        self,
        matches: Callable[[Call], bool],
        action: Callable[[Call], Response | None],
        *,
        times: int | None = 1,
        after: bool = False,
    ) -> None:
        """Run `action` on matching calls; a response from it replaces the service's own.

        With `after`, the call takes effect first, as when a reply is lost. `times=None` is for ever.
        """
        self._rules.append(_Rule(matches, action, times, after))

    def heal(self) -> None:
        self._rules.clear()

    def describe(self, request: Request) -> Call:
        raise NotImplementedError

    def answer(self, request: Request, call: Call) -> Response:
        raise NotImplementedError

    def _serve(self, request: Request) -> Response:
        with self._lock:
            call = self.describe(request)
            self.calls.append(call)
            if (injected := self._apply_rules(call, after=False)) is not None:
                return injected
            response = self.answer(request, call)
            return self._apply_rules(call, after=True) or response

    def _apply_rules(self, call: Call, *, after: bool) -> Response | None:
        for rule in list(self._rules):
            if rule.after == after and rule.times != 0 and rule.matches(call):
                rule.times = None if rule.times is None else rule.times - 1
                if (response := rule.action(call)) is not None:
                    return response
        return None


def json_response(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(body), status, headers, content_type="application/json; charset=utf-8")
