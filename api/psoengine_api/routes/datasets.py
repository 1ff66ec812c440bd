"""Uploading and removing tables."""

from typing import Annotated

from fastapi import APIRouter, Form, UploadFile

from psoengine.spec.base import parse
from psoengine.spec.files import parse_study
from psoengine.spec.table import TableOptions
from psoengine.spec.views import Dataset, Page
from psoengine.spec.work import Key
from psoengine_api.routes.common import Limit, ServiceNeeded

router = APIRouter(prefix="/datasets", tags=["datasets"])


@router.post("", status_code=201)
def upload(
    file: UploadFile,
    service: ServiceNeeded,
    target: Annotated[
        str | None, Form(description="The column to predict; it helps to find the header")
    ] = None,
    options: Annotated[str, Form(description="Reading options as JSON, as in a study's objective")] = "{}",
) -> Dataset:
    """Keep a CSV, TSV, Excel or Parquet file, and show how it was read."""
    reading = parse(TableOptions, parse_study(options.encode(), "options"), "options")
    return service.datasets.add(file.file, file.filename or "table", reading, target)


@router.get("")
def list_datasets(service: ServiceNeeded, limit: Limit = 100, after: Key | None = None) -> Page[Dataset, str]:
    return service.datasets.page(limit, after)


@router.get("/{dataset_id}")
def get_dataset(dataset_id: str, service: ServiceNeeded) -> Dataset:
    return service.datasets.get(dataset_id)


@router.delete("/{dataset_id}", status_code=204)
def delete_dataset(dataset_id: str, service: ServiceNeeded) -> None:
    """Remove a table that no study uses."""
    service.datasets.delete(dataset_id)
