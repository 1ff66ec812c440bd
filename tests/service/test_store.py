"""The schema and its migrations."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from psoengine.errors import UnavailableError
from psoengine.settings import Settings
from psoengine_api.service import Service
from psoengine_api.store.schema import metadata
from psoengine_migrations import HEAD
from psoengine_migrations.upgrade import configuration


def test_the_migrations_build_the_schema(tmp_path, new_database):
    assert ScriptDirectory.from_config(configuration()).get_current_head() == HEAD
    settings = Settings(home=tmp_path, database_url=new_database())
    with Service(settings) as service, service.database.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_database_is_left_alone(tmp_path, new_database):
    settings = Settings(home=tmp_path, database_url=new_database())
    with Service(settings) as service, service.database.transaction() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ValueError, match="newer psoengine"):
        Service(settings)


@pytest.mark.parametrize("url", ["nonsense", "mysql://host/name", "sqlite://"])
def test_an_unusable_database_url_is_named(tmp_path, url):
    with pytest.raises(ValueError, match="PSOENGINE_DATABASE_URL"):
        Service(Settings(home=tmp_path, database_url=url))


def test_a_wrong_database_password_is_explained_and_not_shown(tmp_path, postgres):
    with pytest.raises(UnavailableError, match="password authentication failed") as caught:
        Service(Settings(home=tmp_path, database_url=postgres.url().replace(postgres.password, "hunter2")))
    assert "hunter2" not in str(caught.value)
