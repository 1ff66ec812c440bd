"""Long studies, written straight into a server's database."""

import time
from itertools import chain

from pydantic_core import to_json
from sqlalchemy import URL, insert, update

from psoengine_api.store.database import Database
from psoengine_api.store.schema import progress, trials


def database_of(server):
    embedded = URL.create("sqlite", database=f"{server.env['PSOENGINE_HOME']}/psoengine.db")
    return Database(server.env.get("PSOENGINE_DATABASE_URL") or embedded)


def _copy(cursor, rows):
    first = next(rows)
    with cursor.copy(f"COPY trials ({', '.join(first)}) FROM STDIN") as copy:
        for row in chain([first], rows):
            row["params"] = to_json(row["params"]).decode()
            copy.write_row(tuple(row.values()))


def filled_study(server, space, results, name="filled", **fields):
    """A completed study that minimises. Each result has `params` and `value`, and any other trial columns."""
    definition = {"name": name, "objective": {"kind": "external"}, "space": space}
    study_id = server.http.post("/studies", json=definition | fields).json()["id"]
    started, best, counts = time.time(), None, {"completed": 0, "failed": 0}

    def rows():
        nonlocal best
        for number, result in enumerate(results):
            value = result["value"]
            state = "failed" if value is None else "completed"
            counts[state] += 1
            improved = value is not None and (best is None or value < best["value"])
            if improved:
                best = {"trial": number, "params": result["params"], "value": value}
            yield {
                "study_id": study_id,
                "number": number,
                "state": state,
                "attempts": 1,
                "worker": f"worker-{number % 4}",
                "particle": number % 16,
                "diversity": 1.0,
                "restarts": 0,
                "feasible": value is not None or None,
                "improved": improved,
                "started_at": started + number / 100,
                "finished_at": started + (number + 3) / 100,
                "seconds": 0.03,
                "error": None,
            } | result

    database = database_of(server)
    with database.transaction() as connection:
        if database.is_sqlite:
            connection.execute(insert(trials), list(rows()))
        else:
            _copy(connection.connection.cursor(), rows())
    spent = sum(counts.values())
    ending = {"state": "completed", "claimable": 0, "budget": spent, "elapsed": spent / 100}
    with database.transaction() as connection:
        row = update(progress).where(progress.c.study_id == study_id)
        connection.execute(row.values(counts=counts, best=best, **ending))
    database.close()
    return study_id
