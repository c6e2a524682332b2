"""The bases of everything that users send or get as JSON."""

import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from swarmsift.errors import InvalidInput

_MOST_FAULTS = 20  # that one message names


class Documented(BaseModel):
    """What users get. The docstrings of its fields go into the OpenAPI document."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class Notice(Documented):
    code: str
    message: str


class Strict(BaseModel):
    """What users send. An unknown field is refused."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @classmethod
    def parse(cls, fields: Any, inside: tuple[str, ...] = ()) -> Self:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            faults = error.errors(include_url=False, include_input=False)[:_MOST_FAULTS]
            raise invalid_fields([{**fault, "loc": inside + fault["loc"]} for fault in faults]) from None

    @classmethod
    def parse_json(cls, text: str, field: str | None = None) -> Self:
        """`field` names the text, unless it is a request's whole body."""
        subject = field or "The body"
        try:
            fields = json.loads(text)
        except RecursionError:
            raise InvalidInput("invalid_json", f"{subject} is nested too deeply.") from None
        except ValueError as error:
            raise InvalidInput(
                "invalid_json", f'{subject} is not JSON: {error}. An example is {{"max_features": 10}}.'
            ) from None
        return cls.parse(fields, (field,) if field else ())


def invalid_fields(faults: list[Any]) -> InvalidInput:
    """One sentence for each field that Pydantic refused. A union reports its field once per member."""
    messages: dict[str, list[str]] = {}
    for fault in faults[:_MOST_FAULTS]:
        steps = [str(step) for step in fault["loc"]]
        path = [step for step in steps if "[" not in step and not step.startswith("constrained-")]
        message = "unknown field" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        messages.setdefault(".".join(path)[:200], []).append(message)
    lines = []
    for field, said in messages.items():
        reasons = ", or ".join(dict.fromkeys(said))
        lines.append(f"{field}: {reasons}" if field else reasons)
    return InvalidInput("invalid_field", "; ".join(lines) + ".")
