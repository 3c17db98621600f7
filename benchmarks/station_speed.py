"""Station fits beside PyTorch on one core, and how they scale with the number of rows."""

import math
import subprocess
import sys
import threading
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
import psutil
from measure import best_seconds, print_table, shared_data

import raingate
from raingate.data.record import Column, Record
from raingate.numerics.threads import limit_threads
from raingate.station.forms import Form
from raingate.station.network import Network, Rows, Shape

# The likelihood of each task, and the L2 strength that its PyTorch ensemble did best with.
TASKS = {
    "so2_marylebone": ("lognormal", 20),
    "sediment_fraser": ("lognormal", 20),
    "precip_innsbruck": ("bernoulli-gamma", 20),
    "precip_vancouver": ("bernoulli-gamma", 3),
    "pm25_beijing": ("lognormal", 20),
    "precip_cascades_gridded": ("bernoulli-gamma", 20),
}


def rain(rows: int, predictors: int) -> Record:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, predictors))).add_prefix("x")
    signal = np.tanh(frame["x0"] * frame["x1"]) + frame["x2"] / 2
    frame["y"] = random.gamma(0.8, 5 * np.exp(signal / 2)) * (random.logistic(size=rows) < 2 * signal)
    return Record(frame, {name: Column() for name in frame})


def torch_losses(outputs, y, likelihood):
    import torch

    if likelihood == "lognormal":
        misfit = ((y.log() - outputs[:, 0]) * (-outputs[:, 1]).exp()) ** 2
        return misfit / 2 + outputs[:, 1] + y.log() + math.log(2 * math.pi) / 2
    wet, shape = y > 0, outputs[:, 1].exp()
    amount = torch.where(wet, y, 1.0)
    log_rate = outputs[:, 1] - outputs[:, 0]
    gamma = shape.lgamma() - shape * log_rate - (shape - 1) * amount.log() + amount * log_rate.exp()
    return torch.nn.functional.softplus(outputs[:, 2]) + wet * (gamma - outputs[:, 2])


def gradient_row() -> list[object]:
    import torch

    frame = rain(10_000, 30).frame
    y, x = frame.pop("y").to_numpy().round(1), frame.to_numpy()
    form, shape = Form.of("bernoulli-gamma", y, 0.0, 0.1, 1), Shape(30, 16, 3)
    network = Network(shape, Rows(x, *form.standardise(y)[:2]), form.stages, form.constants)
    weights = np.random.default_rng(0).normal(0, 0.1, shape.size)
    peer = torch.nn.Sequential(torch.nn.Linear(30, 16), torch.nn.Tanh(), torch.nn.Linear(16, 3))
    inputs, target = torch.tensor(x, dtype=torch.float32), torch.tensor(y, dtype=torch.float32)

    def peer_gradient() -> None:
        peer.zero_grad()
        torch_losses(peer(inputs), target, "bernoulli-gamma").sum().backward()

    ours, theirs = best_seconds(lambda: network.loss(weights), 200), best_seconds(peer_gradient, 200)
    return [1000 * ours, 1000 * theirs, theirs / ours]


def torch_ensemble(frame: pd.DataFrame, test_from: str, likelihood: str, decay: float) -> tuple[float, float]:
    """Seconds and held-out NLPD of five (64, 32) SiLU networks, each stopped early on its own fifth of the rows."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    count, inputs = int((frame.index < test_from).sum()), frame.drop(columns="target")
    x = torch.tensor(((inputs - inputs[:count].mean()) / inputs[:count].std()).to_numpy(), dtype=torch.float32)
    y = torch.tensor(frame["target"].to_numpy(), dtype=torch.float32)
    began, tested = time.perf_counter(), []
    for fold in range(5):
        unseen = torch.arange(count) * 5 // count == fold
        training, checking = torch.where(~unseen)[0], torch.where(unseen)[0]
        net = nn.Sequential(nn.Linear(x.shape[1], 64), nn.SiLU(), nn.Linear(64, 32), nn.SiLU(), nn.Linear(32, 3))
        net[-1].bias.data[0] = y[:count][y[:count] > 0].log().mean()
        optimiser = torch.optim.Adam(net.parameters(), 3e-3, weight_decay=decay / count, fused=True)
        best, waited, kept = math.inf, 0, None
        for _ in range(300):
            for rows in training[torch.randperm(len(training))].split(256):
                optimiser.zero_grad()
                torch_losses(net(x[rows]), y[rows], likelihood).mean().backward()
                optimiser.step()
            with torch.no_grad():
                loss, waited = float(torch_losses(net(x[checking]), y[checking], likelihood).mean()), waited + 1
            if loss < best:
                best, waited, kept = loss, 0, {name: value.clone() for name, value in net.state_dict().items()}
            if waited == 20:
                break
        net.load_state_dict(kept)
        tested.append(-torch_losses(net(x[count:]), y[count:], likelihood).detach())
    return time.perf_counter() - began, float(math.log(5) - torch.stack(tested).logsumexp(0).mean())


def fit_rows() -> Iterator[list[object]]:
    peers = pd.read_csv(shared_data() / "station_peers.csv").query("peer == 'torch_mlp_ens5'").set_index("task")
    for number, (task, (likelihood, decay)) in enumerate(TASKS.items()):
        record, test_from = (
            raingate.read(shared_data() / "stations" / f"{task}.csv", daily=False),
            peers.test_from[task],
        )
        options = {"target": "target", "likelihood": likelihood, "test_from": test_from}
        raingate.fit(record, **options, restarts=2, hidden_units=1)  # loads the kernels and SciPy's optimiser
        if not number:
            torch_ensemble(record.frame[:60], str(record.frame.index[50]), likelihood, decay)
        run = raingate.fit(record, **options)
        seconds, nlpd = torch_ensemble(record.frame, test_from, likelihood, decay)
        nlpds = (f"{value:.4f}" for value in (run.test_scores["nlpd"], nlpd, peers.nlpd[task]))
        yield [task, run.seconds, seconds, run.seconds / seconds, *nlpds]


def fit_and_measure(rows: int) -> None:
    """Prints seconds and peak gigabytes. It has a process to itself, so that the peak is its own."""
    peak, options = 0, {"target": "y", "likelihood": "bernoulli-gamma"}

    def watch() -> None:
        nonlocal peak
        while True:
            peak = max(peak, psutil.Process().memory_info().rss)
            time.sleep(0.02)

    threading.Thread(target=watch, daemon=True).start()
    raingate.fit(rain(200, 10), **options)
    began = time.perf_counter()
    raingate.fit(rain(rows, 10), **options).summary()
    print(time.perf_counter() - began, peak / 1e9)


def scaling_rows() -> Iterator[list[object]]:
    for rows in (20_000, 200_000):
        printed = subprocess.run([sys.executable, __file__, str(rows)], capture_output=True, text=True, check=True)
        yield [f"{rows:,}", *map(float, printed.stdout.split())]


def main() -> None:
    import torch

    torch.set_num_threads(1)
    title = "One loss and gradient: 10,000 rows, 30 predictors, 16 units, Bernoulli-gamma"
    print_table(title, ["Raingate, ms", "PyTorch, ms", "Times as fast"], [gradient_row()])
    headers = ["Task", "Seconds", "PyTorch's", "Ratio", "NLPD", "PyTorch's", "PyTorch's, as recorded"]
    print_table("A whole fit with a named likelihood", headers, fit_rows())
    print_table("Fitting and scoring Bernoulli-gamma, 10 predictors", ["Rows", "Seconds", "Peak GB"], scaling_rows())


if __name__ == "__main__":
    with limit_threads(1):
        fit_and_measure(int(sys.argv[1])) if sys.argv[1:] else main()
