"""The region in which to look for a stack."""

import os
import tomllib
from pathlib import Path

from notion_fleet.base.errors import NotSetUp

_SAM_CONFIG = Path("samconfig.toml")


def default_region(stack_name: str) -> str | None:
    """None leaves it to the profile. boto3 itself reads neither AWS_REGION nor SAM's file."""
    return (
        os.environ.get("AWS_REGION")
        or os.environ.get("AWS_DEFAULT_REGION")
        or _deployed_to(stack_name)
    )


def _deployed_to(stack_name: str) -> str | None:
    """Gives the region that `sam deploy --guided` saved in the environment for this stack."""
    if not _SAM_CONFIG.exists():
        return None
    try:
        document = tomllib.loads(_SAM_CONFIG.read_text("utf-8-sig"))
    except ValueError as error:
        raise NotSetUp(f"{_SAM_CONFIG} is not TOML ({error}). Mend it, or pass --region.") from None
    for environment in (each for each in document.values() if isinstance(each, dict)):
        shared, own = (environment.get(c, {}).get("parameters", {}) for c in ("global", "deploy"))
        saved = shared | own
        if saved.get("stack_name", stack_name) == stack_name and saved.get("region"):
            return str(saved["region"])
    return None
