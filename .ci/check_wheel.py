"""Run a job and serve the dashboard from an installed copy of Raingate."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import raingate
import raingate_assets
import raingate_dashboard

for package in (raingate, raingate_assets, raingate_dashboard):
    assert Path(package.__file__).is_relative_to(sys.prefix), f"{package.__name__} is not the installed copy"

program = str(Path(sys.executable).with_name("raingate"))
options = ["--experts", "simple-awbm,simple-awbm", "--autocorrelation", "none", "--first-date", "1980-01-01"]
fit = json.loads(subprocess.check_output([program, "fit", "demo:leaf-river", *options, "--out", "run.nc", "--json"]))
assert fit["converged"], fit["verdict"]
subprocess.check_call([program, "report", "run.nc", "--out", "report.html"])
assert "Leaf River" in Path("report.html").read_text(encoding="utf-8")

with subprocess.Popen(
    [program, "serve", "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
) as server:
    try:
        address = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+:\d+/", line)))
        assert "<title>Raingate" in build_opener(ProxyHandler({})).open(address, timeout=120).read().decode()
    finally:
        server.kill()
print("The wheel fits, reports and serves.")
