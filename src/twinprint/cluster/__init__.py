"""Running `add`, `find` and `dupes` on Dask.

with Cluster("tcp://scheduler:8786") as cluster, Catalogue(location, pool=cluster) as catalogue:
    ...
"""

from twinprint.extras import require_cluster_extra

require_cluster_extra("A Dask scheduler", "distributed")

from twinprint.cluster.client import Cluster  # noqa: E402
from twinprint.cluster.station import ClusterError  # noqa: E402

__all__ = ["Cluster", "ClusterError"]
