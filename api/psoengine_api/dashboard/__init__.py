"""The dashboard: static pages over the public API, and the same pages as a report in one file."""
