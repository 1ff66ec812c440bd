"""What Celery makes of the broker's settings. Nothing connects."""

import ssl

from celery import Celery

from psoengine.broker import celery_settings


def test_tls_checks_the_certificate_and_another_apps_variables_are_ignored(monkeypatch):
    monkeypatch.setenv("CELERY_BROKER_URL", "redis://127.0.0.1:2/0")
    app = Celery(set_as_current=False)
    app.conf.update(celery_settings("rediss://127.0.0.1:1/0"))
    connection = app.connection_for_write()
    assert (connection.port, connection.ssl["ssl_cert_reqs"]) == (1, ssl.CERT_REQUIRED)
