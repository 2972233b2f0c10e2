"""Run twinprint from this checkout, after installing whatever it needs.

python scripts/run.py demo
"""

import os
import sys

import environment

environment.install("runtime", ["--editable", "."])
if sys.argv[1:2] == ["serve"]:
    environment.install("server", environment.extra("server"))
words = [*sys.argv[1:], os.environ.get("TWINPRINT_CATALOGUE", "")]
if any("://" in word or word.startswith("--scheduler") for word in words):
    environment.install("cluster", environment.extra("cluster"))
environment.become("twinprint", sys.argv[1:])
