"""Study files: YAML 1.2, of which JSON is a part."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from psoengine.errors import InputError
from psoengine.spec.base import parse
from psoengine.spec.table import TableOptions

MOST_DEFINITION_BYTES = 4 * 2**20


class _JsonConstructor(SafeConstructor):
    """Leaves `2024-01-31` as text, as YAML 1.2's core schema does."""

    def construct_scalar(self, node: Any) -> Any:
        # JSON escapes an emoji as two halves, which YAML leaves apart.
        halves = super().construct_scalar(node).encode("utf-16", "surrogatepass")
        return halves.decode("utf-16", "surrogatepass")


_JsonConstructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def parse_study(content: bytes, source: str = "the study") -> dict[str, Any]:
    if len(content) > MOST_DEFINITION_BYTES:
        raise InputError(f"{source} is larger than the limit of {MOST_DEFINITION_BYTES // 2**20} MiB")
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _JsonConstructor
    stream = io.BytesIO(content)
    stream.name = source
    try:
        document = yaml.load(stream)
    except (YAMLError, ValueError, TypeError, LookupError, RecursionError) as error:
        cause = " ".join(str(error).partition("To suppress this check")[0].split())
        raise InputError(f"{source} is not valid YAML or JSON: {cause}") from None
    if not isinstance(document, dict):
        raise InputError(f"{source} must hold fields such as `objective` and `space`")
    return document


def load_study(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return parse_study(file.read(MOST_DEFINITION_BYTES + 1), str(path))


def dump_study(document: dict[str, Any]) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 110
    text = io.StringIO()
    yaml.dump(document, text)
    return text.getvalue()


def with_uploads(
    document: dict[str, Any], folder: Path, upload: Callable[[Path, str | None, TableOptions], str]
) -> dict[str, Any]:
    """Replace each `dataset` that is a path, taken from `folder`, by the id that `upload` gives it.

    `upload` also gets the target, if any, and the options that say how to read the file.
    """
    document = dict(document)
    for field in ("objective", "warm_start"):
        section = document.get(field)
        if not isinstance(section, dict) or not isinstance(section.get("dataset"), str | Path):
            continue
        name = str(section["dataset"])
        if name.startswith("builtin:") or (len(name) == 64 and not name.strip("0123456789abcdef")):
            continue
        path = folder / Path(name).expanduser()
        if not path.is_file():
            raise InputError(f"there is no file {path}", f"{field}.dataset")
        reading = parse(
            TableOptions, {key: section[key] for key in TableOptions.model_fields if key in section}, field
        )
        target = str(section["target"]) if section.get("target") is not None else None
        document[field] = section | {"dataset": upload(path, target, reading)}
    return document
