"""The command that a report gives for running its work again."""

import json
import shlex
from typing import Any, NamedTuple


def _repeatable(fields: dict[str, Any]) -> dict[str, Any]:
    """Without nulls, and without the callback URL, which may hold a secret."""
    return {name: value for name, value in fields.items() if value is not None and name != "callback_url"}


class ServiceAddress(NamedTuple):
    url: str
    needs_key: bool

    def curl(self, path: str, request: dict[str, Any]) -> str:
        body = _repeatable(request)
        for nested in ("spec", "validation"):
            if body.get(nested):
                body[nested] = _repeatable(body[nested])
        key = ' -H "Authorization: Bearer $SWARMSIFT_API_KEY"' if self.needs_key else ""
        url = shlex.quote(f"{self.url}{path}?wait=600")
        return f"curl {url}{key} -d {shlex.quote(json.dumps(body, ensure_ascii=False))}"
