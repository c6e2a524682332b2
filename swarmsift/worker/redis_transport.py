"""Makes Celery connect to Redis just as redis-py does.

Left to read the URL itself, Celery checks no certificate, and knows other socket URLs and query options.
"""

from typing import Any

from kombu.transport import redis as kombu_redis
from redis import Connection, ConnectionPool, RedisError
from redis.connection import parse_url

from swarmsift.errors import InvalidInput

_DEFAULTS = {
    "connection_class": Connection,
    "db": 0,
    "socket_timeout": 1,
    "socket_connect_timeout": 1,
    "health_check_interval": kombu_redis.DEFAULT_HEALTH_CHECK_INTERVAL,
}
# It quotes nothing, since any part of a malformed URL may be the password.
_MALFORMED = (
    "SWARMSIFT_REDIS_URL: give redis://:PASSWORD@HOST:PORT/DB, rediss://... or unix:///PATH?db=DB, "
    "with only redis-py's query options, and percent-encode special characters (/ is %2F)."
)


def connection_options(url: str) -> dict[str, Any]:
    """The arguments of a redis-py connection pool."""
    try:
        options = _DEFAULTS | parse_url(url)
        ConnectionPool(**options).make_connection()  # checks the options, and does not connect yet
    except (ValueError, TypeError, RedisError):
        raise InvalidInput("invalid_setting", _MALFORMED) from None
    return options


class _Channel(kombu_redis.Channel):
    def _connparams(self, asynchronous: bool = False) -> dict[str, Any]:
        options = connection_options(self.connection.client.transport_options["url"])
        self.connection_class = options["connection_class"]
        # For its event loop, kombu derives a class of its own from that one.
        derived_class = super()._connparams(asynchronous)["connection_class"]
        return options | {"connection_class": derived_class}


class Transport(kombu_redis.Transport):
    Channel = _Channel


def celery_settings(url: str, **transport_options: Any) -> dict[str, Any]:
    return {
        "broker_transport": f"{__name__}:{Transport.__name__}",
        "broker_transport_options": {"url": url, **transport_options},
        "broker_url": "redis://SWARMSIFT_REDIS_URL",  # only names the server in Celery's log lines
    }
