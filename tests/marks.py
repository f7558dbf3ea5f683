"""Marks for single cases of a test."""

import pytest


def regression(*values, **options):
    return pytest.param(*values, marks=pytest.mark.regression, **options)
