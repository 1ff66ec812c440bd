"""Workers: the Celery app, the trial runner and the evaluator subprocess."""
