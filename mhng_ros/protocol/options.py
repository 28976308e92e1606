"""The coordinator's options, and the settings that the distributed game supports."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from mhng_ros.errors import InputError
from mhng_ros.settings import Settings


class PlayOptions(BaseModel):
    """How the coordinator runs the game. Of these, only `online` changes the words."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    out: str = Field(
        default_factory=lambda: f"runs/{datetime.now():%Y%m%d-%H%M%S}",
        min_length=1,
        description="The run directory. Unset: a new one under runs/.",
    )
    overwrite: bool = Field(False, description="Replace an earlier run in `out`.")
    report: bool = Field(True, description="Write report.html.")
    table: str = Field("", description="Play on this observation table, with no robots.")
    online: bool = Field(False, description="Learn while scenes arrive, not after the last one.")
    rate: float = Field(0.0, ge=0, description="The maximum rounds per second. 0: no limit.")
    paused: bool = Field(False, description="Wait for the resume or step service before playing.")
    stay: bool = Field(False, description="Keep running after the game, and accept sentences.")
    timeout: float = Field(60.0, gt=0, description="Seconds to wait for an agent's reply.")


def check_settings(settings: Settings) -> Settings:
    """Return `settings`, or raise InputError if the nodes cannot play such a game."""
    if settings.acceptance == "joint":
        raise InputError(
            "The acceptance `joint` needs both agents' internal state, but nodes exchange only "
            "words. Use `mhng play` for it."
        )
    return settings
