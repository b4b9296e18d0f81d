"""The base of every stored record. Records are validated on the way in and never change."""

import hashlib
import secrets
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from mvpa_core import DataError

# Handles name files, so nothing but hexadecimal digits may pass for one.
HANDLE_PATTERN = r"^[0-9a-f]{24}$"
Handle = Annotated[str, StringConstraints(pattern=HANDLE_PATTERN)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=1000)]


class Record(BaseModel):
    # Errors keep the input out of their text, which may reach a log.
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, ser_json_inf_nan="constants"
    )

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).model_fields}

    def changed(self, **changes: Any) -> Self:
        """Return a validated copy. A refusal names the setting as the user sees it."""
        try:
            return self.model_validate(self.fields() | changes)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            field = type(self).model_fields.get(str(error["loc"][0])) if error["loc"] else None
            reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            raise DataError(
                f"{field.title}: {reason}." if field and field.title else reason
            ) from None


def new_handle() -> str:
    return secrets.token_hex(12)


def fingerprint(*parts: BaseModel | str) -> str:
    """Return a handle that changes whenever any part does."""
    texts = (part if isinstance(part, str) else part.model_dump_json() for part in parts)
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:24]
