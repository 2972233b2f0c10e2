import logging
import os
from contextlib import closing

import pytest

from tests.cluster.dask import Dask
from twinprint.cluster import Cluster
from twinprint.workers import Pool


@pytest.fixture(scope="package")
def s3():
    """A client of an S3 server on loopback, to which every client started from here on goes."""
    import boto3
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        yield boto3.client("s3")
    server.stop()


@pytest.fixture(scope="package")
def pool(s3):
    """One machine."""
    with Pool(1) as pool:
        yield pool


@pytest.fixture(scope="package")
def _dask(tmp_path_factory, s3):
    with closing(Dask(tmp_path_factory.mktemp("dask"))) as dask:
        yield dask


@pytest.fixture
def dask(_dask):
    """With two workers, whatever an earlier test did to them."""
    _dask.fill(2)
    return _dask


@pytest.fixture
def cluster(dask):
    with Cluster(dask.address, shards=3) as cluster:
        yield cluster
