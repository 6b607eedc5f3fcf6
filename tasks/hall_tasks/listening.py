"""Hears what the courier broadcasts."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from channels.layers import channel_layers
from channels_redis.pubsub import RedisSingleShardConnection

# A subscription can die with no error, so a silent one is made anew.
_SILENCE_SECONDS = 30
_READ_SECONDS = 2

logger = logging.getLogger(__name__)


class _PatientConnection(RedisSingleShardConnection):  # type: ignore[misc]
    """channels_redis gives up each read after 0.1 s, with no setting for it. It would be a third of our idle cost."""

    def _ensure_redis(self) -> None:
        if self._redis is None:
            super()._ensure_redis()
            read = self._pubsub.get_message
            self._pubsub.get_message = lambda **options: read(**options | {"timeout": _READ_SECONDS})


async def listen(group: str, hear: Callable[[dict[str, Any]], None]) -> NoReturn:
    """Runs until cancelled. Messages are missed while Redis is away, so check the database now and then too."""
    layer: Any = channel_layers.make_backend("default")  # just one, because each stays for as long as its loop
    layer._shards[:] = [_PatientConnection(shard.host, shard.channel_layer) for shard in layer._shards]
    while True:
        try:
            async with asyncio.timeout(_SILENCE_SECONDS) as silence:
                channel = await layer.new_channel()
                await layer.group_add(group, channel)
                while True:
                    hear(await layer.receive(channel))
                    silence.reschedule(asyncio.get_running_loop().time() + _SILENCE_SECONDS)
        except TimeoutError:
            pass
        except Exception as error:
            logger.debug("Cannot listen to %s: %s", group, error)
            await asyncio.sleep(1)
        finally:
            with suppress(Exception):
                await layer.flush()
