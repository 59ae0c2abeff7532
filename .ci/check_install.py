"""The installed package works by itself, away from the checkout: the demo, its PDF, the app and the shared checks."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

SHARED = Path(__file__).resolve().parents[2] / "shared"
OGIVE = Path(sys.executable).with_name("ogive")

with tempfile.TemporaryDirectory() as folder:
    subprocess.run([OGIVE, "demo"], cwd=folder, check=True)
    assert (Path(folder) / "ogive-demo/report.pdf").read_bytes().startswith(b"%PDF")
    with subprocess.Popen([OGIVE, "app", "--no-browser"], cwd=folder, stdout=subprocess.PIPE, text=True) as app:
        try:
            address = re.search(r"http://\S+", app.stdout.readline())[0]
            assert b"Or try simulated data" in build_opener(ProxyHandler({})).open(address, timeout=120).read()
        finally:
            app.terminate()
    for check in ("reference", "intake"):
        subprocess.run([sys.executable, SHARED / check / "check.py"], cwd=folder, check=True)
