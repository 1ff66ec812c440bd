"""Adds to the generated schema what the middleware does: tokens and problem documents."""

from functools import cache
from typing import Any

from fastapi import FastAPI

from psoengine.spec.views import Problem
from psoengine_api.access import roles_for
from psoengine_api.problems import MEDIA_TYPE


def document_api(app: FastAPI) -> None:
    generate = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        schema = generate()
        components = schema["components"]
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        components["schemas"]["Problem"] = Problem.model_json_schema()
        for unused in ("HTTPValidationError", "ValidationError"):
            del components["schemas"][unused]
        content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        for path, operations in schema["paths"].items():
            for method, operation in operations.items():
                operation["responses"].pop("422", None)
                operation["responses"]["default"] = {"description": "A problem", "content": content}
                if roles_for(method.upper(), path):
                    operation["security"] = [{"token": []}]
        return schema

    app.openapi = openapi  # type: ignore[method-assign]
