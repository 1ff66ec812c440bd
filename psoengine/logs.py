"""Logs as one JSON object a line, with the ids of the study and trial where there are any."""

import json
import logging
from datetime import UTC, datetime

_FACTS = ("study", "trial", "trials", "attempt", "stop_reason", "worker")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        } | {name: value for name in _FACTS if (value := getattr(record, name, None)) is not None}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def configure_logs(level: str) -> None:
    """Libraries speak only of trouble: their lines about each request and task would drown the rest."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("psoengine_api", "psoengine_worker", "psoengine_cli"):
        logging.getLogger(package).setLevel(level.upper())
