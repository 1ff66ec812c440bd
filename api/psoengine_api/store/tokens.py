"""Named tokens. Only their digests are stored."""

import hashlib
import secrets

from sqlalchemy import bindparam, delete, insert, select
from sqlalchemy.exc import IntegrityError

from psoengine.errors import ConflictError, NotFoundError
from psoengine.spec.views import NewToken, Role, Token
from psoengine_api.store.database import NOW, Database
from psoengine_api.store.schema import tokens

_SHOWN = select(*tokens.c["name", "role", "created_at"])
_BY_DIGEST = _SHOWN.where(tokens.c.digest == bindparam("digest"))


def new_secret() -> str:
    return secrets.token_hex(24)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str, role: Role) -> NewToken:
        secret = new_secret()
        row = insert(tokens).values(name=name, role=role, digest=_digest(secret), created_at=NOW)
        try:
            with self._database.transaction() as connection:
                created_at = connection.scalar(row.returning(tokens.c.created_at))
        except IntegrityError:
            raise ConflictError(f"a token named {name!r} exists") from None
        return NewToken(name=name, role=role, token=secret, created_at=created_at)

    def find(self, secret: str) -> Token | None:
        """Looked up by digest, so that the time taken says nothing of any secret."""
        row = self._database.row(_BY_DIGEST, digest=_digest(secret))
        return Token(**row._asdict()) if row else None

    def listing(self) -> list[Token]:
        return [Token(**row._asdict()) for row in self._database.rows(_SHOWN.order_by(tokens.c.name))]

    def revoke(self, name: str) -> None:
        with self._database.transaction() as connection:
            if not connection.execute(delete(tokens).where(tokens.c.name == name)).rowcount:
                raise NotFoundError(f"there is no token named {name!r}")
