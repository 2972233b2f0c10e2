"""Saying what to install for a feature that the plain install lacks."""

from importlib.util import find_spec

from twinprint.errors import UsageError


def require_cluster_extra(feature: str, module: str) -> None:
    if find_spec(module) is None:
        raise UsageError(f"{feature} needs the cluster extra: pip install 'twinprint[cluster]'.")
