"""Addresses of Label Studio's pages, also where the server is known only by one of them."""

import re


def project_page(address: str) -> str | None:
    """A project's Data Manager, from the address of any of its pages."""
    project = re.match(r"https?://[^\s?#@]+/projects/\d+", address)
    return f"{project[0]}/data" if project else None


def annotation_page(project_page: str, task_id: int, annotation_id: object) -> str:
    """Label Studio 1.23 reads the annotation, but on a fresh page often goes on to show the task's latest."""
    return f"{project_page}?task={task_id}" + (f"&annotation={annotation_id}" if isinstance(annotation_id, int) else "")
