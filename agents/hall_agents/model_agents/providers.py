"""Clients for the providers. Their SDKs read keys, addresses and headers from the environment; ours take none."""

import functools
import ssl
from collections.abc import Callable
from typing import Any

import httpx2
from pydantic_ai.models import Model

from hall_agents.model_agents.definition import ModelChoice
from hall_platform.outbound.transports import guarded_client

# The SDKs get this for a key, so that they look for no other and cannot quote the real one.
_NO_KEY = "unused"
_PROTOCOL_HEADERS = {"host", "accept", "content-type", "user-agent", "anthropic-version", "anthropic-beta"}
_KEY_HEADERS = {
    "openai": ("authorization", "Bearer "),
    "anthropic": ("x-api-key", ""),
    "google": ("x-goog-api-key", ""),
}
# A model may think for minutes before it says anything.
_SILENCE_SECONDS = 300
_DEADLINE_SECONDS = 1800


def connect(choice: ModelChoice, key: str) -> Model:
    """It may import an SDK. Connections are pooled elsewhere, so it needs no closing."""

    async def set_headers(request: httpx2.Request) -> None:
        for name in set(request.headers) - _PROTOCOL_HEADERS:
            del request.headers[name]
        if key:
            name, prefix = _KEY_HEADERS[choice.provider]
            request.headers[name] = prefix + key

    hooks = {"request": [set_headers]}
    http = guarded_client(httpx2, deadline=_DEADLINE_SECONDS, timeout=_SILENCE_SECONDS, event_hooks=hooks)
    return _CONNECTORS[choice.provider](choice, http)


def _openai(choice: ModelChoice, http: Any) -> Model:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(api_key=_NO_KEY, base_url=choice.url, http_client=http, max_retries=0)
    profile = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
    return OpenAIChatModel(choice.name, provider=OpenAIProvider(openai_client=client), profile=profile)


def _anthropic(choice: ModelChoice, http: Any) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=_NO_KEY, base_url=_without(choice.url, "/v1"), http_client=http, max_retries=0)
    return AnthropicModel(choice.name, provider=AnthropicProvider(anthropic_client=client))


def _google(choice: ModelChoice, http: Any) -> Model:
    from google.genai import Client
    from google.genai.types import HttpOptions
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    # It prepares connections of its own as well, which are never used and need not load any certificates.
    unused = {"verify": _no_trust(), "ssl": _no_trust()}
    options = HttpOptions(
        base_url=_without(choice.url, "/v1beta"),
        api_version="v1beta",
        httpx_async_client=http,
        timeout=_SILENCE_SECONDS * 1000,
        client_args=unused,
        async_client_args=unused,
    )
    client = Client(vertexai=False, api_key=_NO_KEY, http_options=options)
    return GoogleModel(choice.name, provider=GoogleProvider(client=client))


@functools.cache
def _no_trust() -> ssl.SSLContext:
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _without(url: str, version: str) -> str:
    """People copy an address with or without the version, which the SDK adds."""
    return url.rstrip("/").removesuffix(version)


_CONNECTORS: dict[str, Callable[[ModelChoice, Any], Model]] = {
    "openai": _openai,
    "anthropic": _anthropic,
    "google": _google,
}
