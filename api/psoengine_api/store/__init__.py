"""The database and the files. Only this package holds SQL."""
