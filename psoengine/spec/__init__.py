"""Study definitions and wire documents: the only place where they are validated."""
