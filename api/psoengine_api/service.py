"""Everything that a server or `tune` is made of, wired together."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL

from psoengine.errors import ConflictError, NotFoundError
from psoengine.settings import Settings
from psoengine.spec.views import Study as StudyView
from psoengine.spec.work import CONCLUSION
from psoengine_api.lifecycle.desk import Desk
from psoengine_api.lifecycle.keeper import Keeper
from psoengine_api.lifecycle.study import Study
from psoengine_api.lifecycle.submission import Submissions
from psoengine_api.lifecycle.sweeper import Sweeper
from psoengine_api.lifecycle.warm_start import WarmStarts
from psoengine_api.store.database import Database
from psoengine_api.store.datasets import Datasets
from psoengine_api.store.files import Files
from psoengine_api.store.records import Records
from psoengine_api.store.roster import Roster
from psoengine_api.store.study_views import StudyViews
from psoengine_api.store.tokens import Tokens
from psoengine_api.store.trial_views import TrialViews


class Service:
    """Opens and migrates the store."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        embedded = URL.create("sqlite", database=str(settings.home / "psoengine.db"))
        self.database = Database(settings.database_url or embedded)
        self.database.migrate()
        self.files = Files(settings.home)
        self.records = Records(self.database)
        self.roster = Roster(self.database)
        self.tokens = Tokens(self.database)
        self.datasets = Datasets(self.database, self.files)
        self.studies = StudyViews(self.database, self.roster)
        self.trials = TrialViews(self.database, self.records)
        self.keeper = Keeper(self.records, self.files)
        warm_starts = WarmStarts(self.trials, self.studies, self.datasets)
        self.submissions = Submissions(self.keeper, self.records, self.datasets, warm_starts)
        self.desk = Desk(self.keeper, self.records, self.roster, self.files, settings.lease_seconds)

    def sweeping(self, only: str | None = None) -> AbstractContextManager[None]:
        return self.running(Sweeper(self.keeper, self.roster, self.settings.lease_seconds, only).run)

    @contextmanager
    def running(self, duty: Callable[[threading.Event], None]) -> Iterator[None]:
        """Run `duty` in a thread meanwhile. It returns when the event that it is given is set."""
        stopping = threading.Event()
        thread = threading.Thread(target=duty, args=(stopping,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join(timeout=2)

    def control(self, study_id: str, step: Callable[[Study], Any]) -> StudyView:
        self.keeper.apply(study_id, step)
        return self.studies.get(study_id)

    def delete(self, study_id: str) -> None:
        self.records.delete(study_id)
        self.files.remove_study(study_id)

    def model_file(self, study_id: str) -> Path:
        state, digest = self.studies.model(study_id)
        if digest is None and state == "completed":
            raise NotFoundError(f"study {study_id} is of a kind that fits no model")
        if digest is None:
            raise ConflictError(f"study {study_id} is {state}; only a completed study has a model")
        path = self.files.of_trial(study_id, CONCLUSION, digest)
        if not path.exists():
            raise NotFoundError(f"the model of study {study_id} is missing from the server's home")
        return path

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
