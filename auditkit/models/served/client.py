"""One request to the user's server, and its errors in words. Only this file handles the key."""

import json
import os
import re
import threading
import time
import weakref
from functools import cached_property
from ipaddress import ip_address
from typing import Any

import httpx

from auditkit.errors import KEY_VARIABLE, InputError, describe, without_key
from auditkit.settings.model import ModelSettings

_CONNECT_SECONDS = 10
_MOST_MEGABYTES = 32
_MOST_QUOTED = 300
_SECRET_NAME = re.compile(r"(?:^|[-_]|api|access)(?:key|token|secret|password|sig|signature)$", re.IGNORECASE)


class ServerError(InputError):
    """`status` is None where no answer came. With `headers`, it decides whether the request is tried again."""

    def __init__(self, message: str, status: int | None = None, headers: httpx.Headers | None = None) -> None:
        super().__init__(without_key(message))
        self.status, self.headers = status, headers


class BadAnswer(ServerError):
    """The server said that all went well, and its answer is not in the format."""

    def __init__(self, expected: str, answer: Any) -> None:
        super().__init__(f"The server did not answer with {expected}. It sent: {_quoted(answer)}", 200)


class Client:
    def __init__(self, url: str, settings: ModelSettings, timeout: float | None) -> None:
        if without_key(str(settings.body)) != str(settings.body):
            raise InputError(f"model.body holds the key in {KEY_VARIABLE}, which the run folder would record.")
        self.url, self.connections, self._timeout = _checked(url), settings.concurrency, timeout
        is_private = self.url.scheme == "https" or _is_this_machine(self.url.host)
        if _key() and not is_private and not settings.send_key_over_http:
            raise InputError(
                f"{KEY_VARIABLE} would travel to {self.url.host} unencrypted. Use https://, unset the key, or, on a "
                "network that you trust, add --set model.send_key_over_http=true."
            )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in {"_http", "turn"}}

    @cached_property
    def turn(self) -> threading.Semaphore:
        """This is held for each request, so that no more than the allowed number are under way."""
        return threading.Semaphore(self.connections)

    @cached_property
    def _http(self) -> httpx.Client:
        key = _key()
        http = httpx.Client(
            headers={"Accept": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {}),
            # httpx drops Authorization when a redirect leads to another scheme, host or port, except up to https.
            follow_redirects=True,
            # A proxy from the environment could read the key, unless the connection is encrypted.
            mounts={"http://": None} if key else None,
            timeout=httpx.Timeout(self._timeout, connect=min(_CONNECT_SECONDS, self._timeout or _CONNECT_SECONDS)),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=self.connections),
        )
        weakref.finalize(self, http.close)
        return http

    def post(self, body: dict[str, Any]) -> Any:
        """Sends one request, and gives the answer's JSON. Any fault is a ServerError."""
        start, content = time.monotonic(), bytearray()
        # Python's own dumps escapes a lone surrogate, which httpx's could not encode.
        request = {"content": json.dumps(body), "headers": {"Content-Type": "application/json"}}
        try:
            with self._http.stream("POST", self.url, **request) as response:  # type: ignore[arg-type]
                for part in response.iter_bytes():
                    content += part
                    if len(content) > _MOST_MEGABYTES * 2**20:
                        raise ServerError(f"The server's answer is longer than {_MOST_MEGABYTES} MB.", 200)
                    # httpx limits the wait for each part, so an answer that trickles would never end.
                    if self._timeout and time.monotonic() - start > self._timeout:
                        raise httpx.ReadTimeout("")
        except (httpx.ReadTimeout, httpx.WriteTimeout) as error:
            raise ServerError(f"The server gave no answer within {self._timeout:g} s (run.timeout).") from error
        except httpx.HTTPError as error:
            raise ServerError(f"No answer came from {self.url.netloc.decode()} ({describe(error)}).") from error
        try:
            answer = json.loads(content)
        except (ValueError, RecursionError):
            answer = content.decode(errors="replace")
        if not response.is_success:
            raise ServerError(_refusal(response, answer), response.status_code, response.headers)
        return answer


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds a line break or another character that no key has.")
    return key


def _is_this_machine(host: str) -> bool:
    try:
        # Servers print 0.0.0.0 as their address, and a connection to it stays on this machine too.
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


def _checked(name: str) -> httpx.URL:
    """The URL is recorded and shown, so it may hold no secret. No message here quotes it."""
    try:
        url = httpx.URL(name)
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.host or not 0 <= (url.port or 0) < 2**16:
        raise InputError("The model's URL has no valid host or port. Write it as https://HOST:PORT/PATH.")
    parts = [url.path, *url.params.values(), url.fragment]
    if url.userinfo or any(map(_SECRET_NAME.search, url.params)) or any(without_key(each) != each for each in parts):
        raise InputError(
            f"The model's URL holds a password or a key, which the run folder would record. Put it in {KEY_VARIABLE}."
        )
    return url


def _refusal(response: httpx.Response, answer: Any) -> str:
    said = f"The server answered {response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
    if response.history:
        said += f" after a redirect to {response.url.scheme}://{response.url.netloc.decode()}{response.url.path}"
    if response.status_code in {401, 403}:
        # The body is left out, since servers quote parts of the key in it.
        if "Authorization" in response.request.headers:
            return f"{said}: it refused the key in {KEY_VARIABLE}."
        return f"{said}. " + ("The key goes only to the host that you name." if _key() else f"Set {KEY_VARIABLE}.")
    if "Retry-After" in response.headers:
        said += f" (Retry-After: {_quoted(response.headers['Retry-After'])})"
    # {"error": "…"} at Hugging Face, {"error": {"message": "…"}} at OpenAI, and {"detail": …} from FastAPI.
    for name in ("error", "message", "detail"):
        answer = answer.get(name, answer) if isinstance(answer, dict) else answer
    return f"{said}: {_quoted(answer)}" if answer else f"{said}."


def _quoted(answer: Any) -> str:
    # The key goes before the cut, which could leave half of it.
    text = " ".join(without_key(str(answer)).split())
    return text if len(text) <= _MOST_QUOTED else text[:_MOST_QUOTED] + "…"
