import os
import subprocess
import sys
from pathlib import Path

import pytest

import raingate


@pytest.fixture(scope="session")
def shared_data():
    """Real records and other programs' outputs, which are not ours to ship."""
    folder = os.environ.get("RAINGATE_TEST_DATA")
    if not folder:
        pytest.skip("RAINGATE_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process: ``cli("fit", path, "--json").stdout``."""
    from raingate_dashboard.cli.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["raingate", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def rain_run():
    record = raingate.read("demo:cascades-rain", last_date="1987-12-31")
    return raingate.fit(record, target="precip", likelihood="bernoulli-gamma", restarts=2, calibrate=False)


@pytest.fixture(scope="session")
def river_run():
    record = raingate.read("demo:leaf-river", first_date="1979-01-01")
    return raingate.fit(record, experts="gr4j", likelihood="boxcox", budget=20_000)


@pytest.fixture(autouse=True)
def forget_own_experts():
    """An expert that one test registers must not reach the next."""
    from raingate.experts.table import EXPERTS

    before = dict(EXPERTS)
    yield
    EXPERTS.clear()
    EXPERTS.update(before)
