"""Registering originals and finding their copies: the Python API."""

from twinprint.catalogue.additions import Addition, Summary
from twinprint.catalogue.catalogue import Catalogue
from twinprint.catalogue.comparing import compare, compare_result
from twinprint.catalogue.results import Comparison, Result
from twinprint.catalogue.tables import rows
from twinprint.catalogue.urls import Url

__all__ = [
    "Addition",
    "Catalogue",
    "Comparison",
    "Result",
    "Summary",
    "Url",
    "compare",
    "compare_result",
    "rows",
]
