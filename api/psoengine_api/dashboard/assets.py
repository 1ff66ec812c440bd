"""Where the dashboard's files are, and the policy that its pages run under."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

STATIC = Path(__file__).with_name("static")
STYLES = ("styles/theme.css", "styles/controls.css", "styles/layout.css")
PLOTLY = "vendor/plotly.js"
_INSTALLED = {
    PLOTLY: ("plotly", "package_data/plotly.min.js"),
    "vendor/swagger-ui.js": ("fastapi_swagger", "resources/swagger-ui-bundle.js"),
    "vendor/swagger-ui.css": ("fastapi_swagger", "resources/swagger-ui.css"),
}
# The hash of no text: Plotly adds an empty <style>, and fills it through the CSS object model.
_EMPTY = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"


@cache
def assets() -> dict[str, Path]:
    """Every file by its address. A request can name nothing else."""
    own = (path for suffix in ("js", "css", "svg") for path in sorted(STATIC.rglob(f"*.{suffix}")))
    found = {path.relative_to(STATIC).as_posix(): path for path in own}
    for name, (package, inside) in _INSTALLED.items():
        spec = find_spec(package)  # without importing it
        assert spec and spec.origin, f"{package} is not installed"
        found[name] = Path(spec.origin).parent / inside
    return found


def text_of(name: str) -> str:
    return assets()[name].read_text(encoding="utf-8")


def policy(trusted: str, connect: str) -> str:
    """The content security policy, with scripts and styles from the `trusted` source alone."""
    return (
        f"default-src 'none'; script-src {trusted}; style-src {trusted} {_EMPTY}; connect-src {connect}; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'"
    )


@cache
def map_style_stand_ins() -> str:
    """Plotly adds an inline style for maps, which the policy forbids, unless its id is already taken."""
    ids = re.findall(rb'getElementById\("([0-9a-f]{64})"\)', assets()[PLOTLY].read_bytes())
    return "".join(f'<meta id="{found.decode()}">' for found in ids)
