"""What servers and workers agree on about the broker."""

import os
from typing import Any

from psoengine.errors import InputError

TASK = "psoengine.work"
"""Says only that a queue has work, so a lost or repeated task does no harm."""


def celery_settings(url: str) -> dict[str, Any]:
    if not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise InputError("must look like redis://:password@host:6379/0", "PSOENGINE_BROKER_URL")
    # Celery lets these override its settings, and on a shared host they belong to another application.
    for name in ("BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"):
        os.environ.pop(f"CELERY_{name}", None)
    # Unless told to, kombu checks no certificate.
    is_unchecked = url.startswith("rediss://") and "ssl_cert_reqs=" not in url
    return {
        "broker_url": url + ("&" if "?" in url else "?") + "ssl_cert_reqs=required" if is_unchecked else url,
        # Unset, a publish to a silent Redis would hang for ever.
        "broker_transport_options": {
            "socket_timeout": 5,
            "socket_connect_timeout": 5,
            "socket_keepalive": True,
        },
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "task_ignore_result": True,
        "task_publish_retry": False,
        "worker_prefetch_multiplier": 1,
    }
