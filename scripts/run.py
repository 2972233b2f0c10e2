"""Run twinprint from this checkout, after installing whatever it needs.

python scripts/run.py demo
"""

import sys

import environment

environment.install("runtime", ["--editable", "."])
environment.become("twinprint", sys.argv[1:])
