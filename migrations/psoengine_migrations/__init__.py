"""Alembic migrations of the store."""

HEAD = "0001"
"""The newest revision. Revisions are numbered in order."""
