"""Bad requests, made by damaging good ones. They reach deeper than any drawn from the schema alone."""

import copy
import json
import secrets

from tests.support.studies import UNIT, choices, external, formula

ODD_VALUES = [
    *(
        None,
        True,
        False,
        0,
        -1,
        1,
        0.5,
        2**31,
        2**63,
        10**400,
        1e308,
        -1e308,
        5e-324,
        float("nan"),
        float("inf"),
    ),
    *(
        "",
        " ",
        "\0",
        "\ud800",
        "é" * 300,
        "x" * 20_000,
        "../../x",
        "x ** 9e99",
        "(" * 200,
        "value",
        "%",
        "1",
        "x",
    ),
    *(
        [],
        {},
        [[]],
        [None],
        [1, "a"],
        [1e308, -1e308],
        {"": ""},
        {"x": None},
        {"\0": 1},
        {"\ud800": 1},
        [0] * 3_000,
    ),
]
SPACE = {
    "x": UNIT,
    "n": {"type": "int", "low": 1, "high": 64, "log": True},
    "v": {"type": "float", "low": -1, "high": 1, "step": 0.1, "size": 3},
    "c": choices("a", 2, None),
    "b": {"type": "binary", "when": "c == 'a'"},
    "p": {"type": "permutation", "size": 4},
    "w": {"type": "simplex", "size": 3},
}


def good_requests(server):
    """(method, path, query, body) for routes with input. Their studies wait on a queue with no worker."""
    study = server.client.submit(external(100_000, space=SPACE, constraints=["size <= 3"]))["id"]
    trial = server.client.ask(study)["trials"][0]["id"]
    queue = secrets.token_hex(4)
    queued = server.client.submit(formula(trials=100_000, queue=queue))["id"]
    worker = {"id": "0" * 8, "name": "w", "slots": 1, "queues": [queue], "modules": ["m"], "commands": ["c"]}
    claim = {"lease": secrets.token_hex(8), "worker": worker, "warm": queued}
    server.http.post("/worker/claim", json=claim).raise_for_status()
    score = {"value": 1.0, "metrics": {"size": 1}, "curve": [1.0], "seconds": 1, "log": "", "pruned": False}
    stop = {"trials": 50, "seconds": 9, "target": -1, "patience": 9, "tolerance": 0}
    rules = {"name": "n", "queue": "nobody", "stop": stop, "parallelism": 2}
    mixed = formula(
        "x + sum(v) + n", space=SPACE, constraints=["x + w[0] <= 1"], seed=1, trial_timeout=3, **rules
    )
    model = {"kind": "model", "dataset": "builtin:iris", "estimator": "mlp", "cv": 3, "scoring": "accuracy"}
    model |= {"fixed": {"max_iter": 5}, "test_size": 0.2, "task": "classification", "columns": {}}
    return [
        ("POST", "/studies", {}, mixed),
        ("POST", "/studies", {}, mixed | {"reproducible": True, "direction": "maximize", "warm_start": None}),
        (
            "POST",
            "/studies",
            {},
            external(start=[{"x": 0.5}], swarm={"strategy": "classic", "size": 5, "c1": 1}),
        ),
        ("POST", "/studies", {}, external(directions={"a": "minimize", "b": "maximize"})),
        ("POST", "/studies", {}, {"objective": model, "space": {"alpha": UNIT}, "queue": "nobody"}),
        ("POST", "/studies", {}, formula(objective={"kind": "python", "function": "m:f"}, queue="nobody")),
        ("POST", "/studies/preview", {}, {"text": "objective: {kind: external}"}),
        ("PATCH", f"/studies/{queued}", {}, rules),
        ("POST", f"/studies/{study}/ask", {}, {"count": 1, "lease_seconds": 1_000}),
        ("POST", "/trials/{fresh}/tell", {"study": study}, {"attempt": 1} | score),
        ("POST", f"/trials/{trial}/heartbeat", {}, {"attempt": 1}),
        ("POST", "/worker/claim", {}, claim),
        ("POST", "/worker/heartbeat", {}, {"worker": worker, "leases": [claim["lease"]], "leaving": False}),
        (
            "POST",
            "/worker/report",
            {},
            {"study": queued, "lease": claim["lease"], "attempt": 1, "results": [score | {"number": 0}]},
        ),
        ("POST", "/tokens", {}, {"name": "t", "role": "read"}),
        ("GET", "/studies", {"limit": 2, "after": f"1.0_{study}", "state": "running", "search": "n"}, None),
        (
            "GET",
            f"/studies/{study}/trials",
            {"limit": 2, "after": 0, "state": "running", "sort": "value"},
            None,
        ),
        ("GET", f"/studies/{study}/best", {"since": 10**6}, None),
    ]


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


def damage(document, chance):
    document = json.loads(json.dumps(document))
    holder, key = chance.choice(list(_places(document)))
    odd, how = copy.deepcopy(chance.choice(ODD_VALUES)), chance.random()
    if how < 0.1:
        del holder[key]
    elif how < 0.2 and isinstance(holder, dict):
        holder[str(odd)] = holder.pop(key)
    else:
        holder[key] = odd
    return document


def send_damaged(server, request, chance):
    """Returns the reply, having checked that it is strict JSON and no server error."""
    method, path, query, body = request
    if "{fresh}" in path:
        path, query = path.format(fresh=server.client.ask(query["study"])["trials"][0]["id"]), {}
    if body is None:
        query = {
            ascii(name)[1:-1]: str(value)[:999].encode(errors="replace").decode()
            for name, value in damage(query, chance).items()
        }
    content = None if body is None else json.dumps(damage(body, chance))
    headers = {"Content-Type": "application/json"}
    reply = server.http.request(method, path, params=query, content=content, headers=headers, timeout=30)
    assert reply.status_code < 500, f"{method} {path} {query} {content}"[:1_500]
    json.loads(reply.text, parse_constant=lambda constant: 1 / 0)
    return reply
