"""A study as one HTML file, drawn by the dashboard's own code. It needs no server and makes no request."""

import json
import posixpath
import re
import secrets
from base64 import b64encode
from string import Template
from typing import Any

from pydantic_core import to_jsonable_python

from psoengine.spec.views import Study
from psoengine_api.dashboard.assets import PLOTLY, STATIC, STYLES, map_style_stand_ins, policy, text_of
from psoengine_api.insights.history import MOST_AXES, History
from psoengine_api.insights.weighing import Weigher
from psoengine_api.service import Service
from psoengine_api.store.insights import InsightRows
from psoengine_api.store.trial_views import SortKey

_IMPORT = re.compile(r'(?<=from ")\.[\w./-]+(?=";$)', re.MULTILINE)
_ENTRY = "report.js"
_REPLAYED_AXES = 8
_LISTED_TRIALS = 50


def report_html(service: Service, study: Study) -> str:
    nonce = secrets.token_urlsafe(16)
    return Template((STATIC / "report.html").read_text(encoding="utf-8")).substitute(
        policy=policy(f"'nonce-{nonce}'", "'none'"),
        nonce=nonce,
        stand_ins=map_style_stand_ins(),
        icon=_data_url("image/svg+xml", text_of("icon.svg")),
        styles="\n".join(map(text_of, STYLES)),
        plotly=text_of(PLOTLY),
        modules=json.dumps({"imports": _modules()}),
        # With no `<` in it, nothing that a user wrote can close the element.
        documents=json.dumps(to_jsonable_python(_documents(service, study))).replace("<", "\\u003c"),
    )


def _documents(service: Service, study: Study) -> dict[str, Any]:
    """What the API would answer, by the last part of its address."""
    history = History(InsightRows(service.database), study)
    importance = {name: Weigher().importance(history, name) for name in history.directions}
    axes = history.axis_names
    if len(axes) > MOST_AXES:
        shares = {each.name: each.share for each in importance[history.objective(None)].shares}
        axes.sort(key=lambda name: -shares.get(name, 0))
    order: SortKey = "number" if study.direction is None else "value"
    trials = service.trials.page(
        study.id, _LISTED_TRIALS, sort=order, descending=study.direction != "minimize"
    )
    return {
        "study": study,
        "best": service.studies.best(study.id),
        "convergence": {name: history.convergence(name) for name in history.directions},
        "importance": importance,
        "sample": history.sample(axes[:MOST_AXES]),
        "replay": history.replay(axes[:_REPLAYED_AXES]),
        "failures": history.failures(),
        "timeline": history.timeline(),
        "trials": trials,
    }


def _modules() -> dict[str, str]:
    """An import map of the entry module and all that it imports."""
    modules: dict[str, str] = {}

    def add(name: str) -> str:
        if name not in modules:
            folder = posixpath.dirname(name)
            source = _IMPORT.sub(
                lambda found: add(posixpath.normpath(f"./{folder}/{found[0]}")), text_of(name)
            )
            modules[name] = _data_url("text/javascript", source)
        return name

    add(_ENTRY)
    return modules


def _data_url(media_type: str, text: str) -> str:
    return f"data:{media_type};base64,{b64encode(text.encode()).decode()}"
