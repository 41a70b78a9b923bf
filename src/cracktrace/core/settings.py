"""The base of every table of settings."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A table in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
