"""What is put right in the local Label Studio's database before it serves. This runs inside its process."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.apps import apps
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from ato.runtime.json_types import Json


def migrate() -> None:
    """Migrate a copy and then swap it in: on SQLite, a migration that is cut off can never be finished."""
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    if connection.vendor != "sqlite":
        call_command("migrate", verbosity=0)
        return
    path = Path(connection.settings_dict["NAME"])
    draft = path.with_name(f"{path.name}.draft")
    for leftover in path.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    # With no account there is no work to keep, and what is there may be half a first migration.
    users = apps.get_model("users.User")
    if users._meta.db_table in connection.introspection.table_names() and users.objects.exists():
        with closing(sqlite3.connect(draft)) as copy:
            connection.connection.backup(copy)
    _use(draft)
    call_command("migrate", verbosity=0)
    _use(path)
    draft.replace(path)


@transaction.atomic
def ensure_admin(email: str, password: str, reset_password: bool) -> Json:
    """Make the first account if it is missing, and say how one gets into it now."""
    users, organisations = apps.get_model("users.User"), apps.get_model("organizations.Organization")
    user = users.objects.filter(email=email).first()
    if user is None:
        user = users.objects.create_user(email=email, password=password, is_staff=True, is_superuser=True)
    elif reset_password:
        user.set_password(password)
    organisation = organisations.objects.first() or organisations.create_organization(
        created_by=user, title="Label Studio", legacy_api_tokens_enabled=True
    )
    organisation.add_user(user)
    user.active_organization = organisation
    user.save()
    tokens_were_off = not organisation.jwt.legacy_api_tokens_enabled
    organisation.jwt.legacy_api_tokens_enabled = True
    organisation.jwt.save()
    return {
        "api_key": apps.get_model("authtoken.Token").objects.get_or_create(user=user)[0].key,
        "password_fits": user.check_password(password),
        "tokens_were_off": tokens_were_off,
    }


@transaction.atomic
def point_at_backend(title: str, url: str, secret: str, authorisation: str) -> None:
    """Through the API, the server would first send its token to the old port, which another program may hold now."""
    for backend in apps.get_model("ml.MLBackend").objects.filter(title=title):
        webhooks = apps.get_model("webhooks.Webhook").objects.filter(project=backend.project_id)
        for webhook in webhooks.filter(url=f"{backend.url.rstrip('/')}/webhook"):
            headers = webhook.headers | {"Authorization": authorisation}
            webhooks.filter(id=webhook.id).update(url=f"{url}/webhook", headers=headers)
        type(backend).objects.filter(id=backend.id).update(url=url, basic_auth_pass=secret)


def _use(path: Path) -> None:
    connection.close()
    connection.settings_dict["NAME"] = str(path)
