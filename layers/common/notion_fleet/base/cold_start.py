"""Skipping needless work of Python's and pydantic's while a function loads."""

import gc
import os

_ON_LAMBDA = "AWS_LAMBDA_FUNCTION_NAME" in os.environ


def begin() -> None:
    if _ON_LAMBDA:
        gc.disable()  # What the imports allocate lives as long as the container.
        # Looking for plugins reads the metadata of every package in the layer.
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
        import boto3  # noqa: F401  Every function calls AWS, so it loads with the rest.


def end() -> None:
    if _ON_LAMBDA:
        gc.freeze()  # Otherwise the first collection would search all that was imported.
        gc.enable()
