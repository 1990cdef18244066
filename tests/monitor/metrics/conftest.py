from tests.monitor.runs.conftest import job

__all__ = ["job"]
