"""The documents that charts are drawn from."""

from pydantic import Field

from psoengine.spec.views import TrialState, View


class Step(View):
    number: int
    value: float
    seconds: float = Field(description="From the start of the study's first trial to the end of this one")


class Convergence(View):
    steps: list[Step] = Field(description="Trials that improved on the best; the best itself is always here")
    trials: int
    seconds: float = Field(description="From the start of the first trial to the latest result")
    thinned: bool


class Axis(View):
    name: str = Field(description="A parameter, or one element of it, such as `x[2]`")
    low: float | None = None
    high: float | None = None
    log: bool = False
    labels: list[str] | None = Field(None, description="For choices, whose `values` are indexes into this")
    values: list[int | float | None] = Field(description="Null where the parameter is inactive")


class Sample(View):
    """Trials column by column, in order of number."""

    trials: int = Field(description="How many the study has")
    numbers: list[int]
    states: list[TrialState]
    feasible: list[bool | None]
    scores: dict[str, list[float | None]] = Field(description="`value`, or each of several objectives")
    seconds: list[float | None] = Field(description="When each ended, from the start of the first trial")
    particles: list[int | None]
    diversity: list[float | None]
    restarts: list[int | None]
    axes: list[Axis]
    axis_names: list[str] = Field(description="The first 200 of the names that `axis` takes")


class Share(View):
    name: str
    share: float


class Importance(View):
    objective: str
    shares: list[Share] = Field(description="Largest first; they sum to 1")
    trials: int = Field(description="How many it rests on")
    explained: float | None = Field(None, description="The R² of its model on trials that were left out")
    message: str | None = Field(None, description="Why there are no shares")


class Cause(View):
    message: str = Field(description="The start of the latest such error")
    count: int
    trials: list[int] = Field(description="The latest few")


class Failures(View):
    failed: int
    examined: int = Field(description="How many of the latest failures were grouped")
    causes: list[Cause] = Field(description="The commonest first")


class Span(View):
    """One trial, or those of a batch that ended alike. Times count from the start of the first trial."""

    worker: str | None
    state: TrialState
    first_trial: int
    trials: int
    start: float
    end: float


class Timeline(View):
    spans: list[Span]
    trials: int = Field(description="How many of the latest trials the spans hold")
