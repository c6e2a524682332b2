"""Signs callbacks as Standard Webhooks specifies, and gives each owner a secret to check them with."""

import base64
import hmac
from datetime import UTC, datetime

from fastapi import APIRouter, Response

from swarmsift.schemas import Documented
from swarmsift.service.context import CurrentCaller
from swarmsift.service.errors import documented_errors
from swarmsift.settings import CALLBACK_SECRET_PREFIX, Settings, callback_key
from swarmsift.store.errors import Conflict

router = APIRouter(prefix="/v1", tags=["jobs"])


class CallbackSecret(Documented):
    secret: str
    """For any Standard Webhooks library."""


def _owner_key(owner: str, settings: Settings) -> bytes:
    # No signed message starts like this, so no signature gives a key away.
    return hmac.digest(callback_key(settings.callback_secret), f"owner:{owner}".encode(), "sha256")


def signed_headers(owner: str, job_id: str, body: str, settings: Settings) -> dict[str, str]:
    """With API keys there are two signatures: the owner's, and one for receivers that the operator runs."""
    from standardwebhooks import Webhook

    keys = [callback_key(settings.callback_secret)]
    if settings.api_keys:
        keys.append(_owner_key(owner, settings))
    message_id = f"msg_{job_id}"
    now = datetime.now(UTC)
    return {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(Webhook(key).sign(message_id, now, body) for key in keys),
    }


@router.get("/callback-secret", responses=documented_errors(409))
async def get_callback_secret(caller: CurrentCaller, response: Response) -> CallbackSecret:
    """The secret that signs your jobs' callbacks, and no other owner's."""
    settings = caller.service.settings
    if not settings.callback_hosts:
        raise Conflict("no_callbacks", "This service sends no callbacks: SWARMSIFT_CALLBACK_HOSTS is not set.")
    if not settings.api_keys:
        raise Conflict("no_owner_secret", "Without API keys, callbacks are signed with the operator's secret alone.")
    response.headers["Cache-Control"] = "no-store"
    encoded = base64.b64encode(_owner_key(caller.owner, settings)).decode()
    return CallbackSecret(secret=CALLBACK_SECRET_PREFIX + encoded)
