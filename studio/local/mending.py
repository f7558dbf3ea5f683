"""Functions of Label Studio that the local server replaces. This runs inside its process."""

import threading
from contextlib import nullcontext
from importlib import import_module
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone


def serve_each_task_once(tabs_keep_locks: bool) -> None:
    """SQLite has no row locks, so two people who ask at once can get one task. And a tab serves tasks that are held.

    Only the choice is made in turn. Fetching the task's suggestion comes after it, and holds up nobody else.
    """
    choose = import_module("projects.functions.next_task").get_next_task
    turn = threading.Lock() if settings.DJANGO_DB == settings.DJANGO_DB_SQLITE else nullcontext()
    all_locks = apps.get_model("tasks.TaskLock").objects

    def choose_once(user: Any, tasks: Any, project: Any, is_from_a_tab: Any) -> Any:
        with turn:
            if not tabs_keep_locks:
                return choose(user, tasks, project, is_from_a_tab)
            locks = all_locks.filter(task__project=project, expire_at__gt=timezone.now())
            if is_from_a_tab:
                held = {lock.task for lock in locks.exclude(user=user).select_related("task__project")}
                tasks = tasks.exclude(pk__in=[task.pk for task in held if task.has_lock(user)])
            task, queue = choose(user, tasks, project, is_from_a_tab)
            # Someone who leaves a task for another tab would keep it from its lane for a day.
            for lock in locks.filter(user=user).exclude(task=task):
                lock.delete()
            return task, queue

    for caller in ("data_manager.actions.next_task", "projects.api"):
        vars(import_module(caller))["get_next_task"] = choose_once


def recount_quickly() -> None:
    """After each upload of predictions, Label Studio loads and saves every task that has one, at 2,000 a second.

    That makes ranking a large project take quadratic time, and loses the count of a label that comes meanwhile.
    """
    vars(import_module("data_import.api"))["update_tasks_counters"] = _count_predictions


def _count_predictions(tasks: Any) -> None:
    own = apps.get_model("tasks.Prediction").objects.filter(task=OuterRef("pk")).order_by().values("task")
    count = Coalesce(Subquery(own.annotate(count=Count("id")).values("count")), 0)
    tasks.exclude(total_predictions=count).update(total_predictions=count)
