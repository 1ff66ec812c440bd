"""Thin routes over the service."""
