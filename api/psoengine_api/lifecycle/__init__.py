"""The life of a study, written once for REST, Celery workers and local runners."""
