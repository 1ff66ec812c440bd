"""The server: routes, study lifecycle, store, dispatch and dashboard."""
