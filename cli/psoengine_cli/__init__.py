"""The `psoengine` command."""
