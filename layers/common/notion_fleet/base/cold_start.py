"""Work that Python and pydantic would do while a function loads, and that it has no use for."""

import gc
import os

_ON_LAMBDA = "AWS_LAMBDA_FUNCTION_NAME" in os.environ


def begin() -> None:
    if _ON_LAMBDA:
        gc.disable()  # what imports allocate lives as long as the container
        # Looking for plugins reads the metadata of every package in the layer.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
        import boto3  # noqa: F401  every function calls AWS, so it loads with the rest


def end() -> None:
    if _ON_LAMBDA:
        gc.freeze()  # or the first collection would search all of it after all
        gc.enable()
