"""Ogive beside its peers, in one run: time, peak memory, ratio and log-likelihood.

    python benchmarks/speed.py [WORK ...] [--bench FOLDER]

Each program runs in its own process. Time is warm, from the int8 matrix to point estimates. FOLDER holds
`workloads.py`, which makes the simulated data and judges each fit. Peers come from `pip install -e ".[benchmark]"`;
R's mirt runs too where Rscript has it.
"""

import argparse
import multiprocessing
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

# work: the floor on how many times faster Ogive should be, and the best known log-likelihood
WORK = {
    "class-2pl": (4, -20_477.33),
    "exam-2pl": (25, -3_139_171.59),
    "exam-3pl": (20, -3_434_064.89),
    "survey-grm": (25, -1_995_596.30),
    "bank-2pl": (20, -1_065_635.41),
    "wide-2pl": (5, -2_510_755.64),
    "national-2pl": (30, -33_433_744.54),
    "regression": (50, None),
    "score-eap": (3, None),
    "score-ml": (10, None),
}
R_LIMIT = 120
R_PROGRAM = """
suppressMessages(library(mirt)); given <- commandArgs(TRUE)
y <- matrix(readBin(given[1], "integer", file.size(given[1]), size = 1), ncol = as.integer(given[2]), byrow = TRUE)
y[y < 0] <- NA; colnames(y) <- paste0("q", seq_len(ncol(y)))
cat(system.time(fit <- mirt(y, 1, given[3], verbose = FALSE))[["elapsed"]], "\n")
write.table(coef(fit, simplify = TRUE)$items, row.names = FALSE, col.names = FALSE)
"""


def ogive_job(work, model, y):
    """Each job gives a function to time, and one from its result to slopes, intercepts and floors."""
    import ogive

    def responses():
        return ogive.Responses(y, missing=[-1])

    if work == "regression":
        return lambda: ogive.regress(responses(), "2pl").parameters(), None
    if work.startswith("score"):
        bank = ogive.calibrate(responses()).bank
        return lambda: bank.score(responses(), work[6:]), None
    options = (
        {"model": "graded"} if model == "GRM" else {"model": model, "priors": None if model == "3PL" else "default"}
    )
    return lambda: ogive.calibrate(responses(), **options).curves.values, lambda values: split(values, model)


def split(values, model):
    return values[:, 0], values[:, 1:] if model == "GRM" else values[:, 1], values[:, 2] if model == "3PL" else None


def theta_job(work, model, y):
    if model == "GRM" or work not in WORK or WORK[work][1] is None:
        return None
    import theta

    def estimates():
        fit = theta.fit(np.where(y < 0, np.nan, y), model)
        return [np.asarray(own, float) for own in (fit.a, fit.b, fit.c)]

    return estimates, lambda found: (found[0], -found[0] * found[1], found[2])


def mirt_job(work, model, y):
    import mirt

    def fit():
        return mirt.fit_mirt(y, model, n_quadpts=61, accelerate="squarem", compute_standard_errors=False)

    def parameters(result):
        own = result.model.parameters
        a, b = np.ravel(own["discrimination"]), own["thresholds" if model == "GRM" else "difficulty"]
        return a, -a[:, None] * np.reshape(b, (len(a), -1)), own.get("guessing")

    if work.startswith("score"):
        fitted = fit()
        return lambda: mirt.fscores(fitted, y, work[6:].upper()), None
    return None if work == "regression" else (fit, parameters)


def statsmodels_job(work, model, y):
    if work != "regression":
        return None
    from statsmodels.api import Logit

    def fits():
        totals = y.sum(axis=1)
        design = np.column_stack([np.ones(len(y)), (totals - totals.mean()) / totals.std(ddof=1)])
        return [Logit(column, design).fit(disp=False).bse for column in y.T]

    return fits, None


def timed(job, work, model, path):
    made = job(work, model, np.load(path))
    if made is None:
        return None
    run, parameters = made
    run()
    least, result = best_of(run)
    return least, peak_megabytes(), parameters and parameters(result)


def best_of(run):
    """The shortest of the runs that start within three seconds, and a result. A shared machine has slow spells."""
    times = []
    while sum(times) < 3:
        start, result = time.perf_counter(), None
        result = run()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_megabytes():
    """Linux keeps a parent's peak in its child's `ru_maxrss`, but not in this."""
    if (status := Path("/proc/self/status")).exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def timed_in_r(work, model, y, folder):
    if WORK[work][1] is None or not shutil.which("Rscript") or y.size > 10_000_000:
        return None
    y.tofile(folder / "answers.bin")
    command = [
        "Rscript",
        "-e",
        R_PROGRAM,
        folder / "answers.bin",
        str(y.shape[1]),
        "graded" if model == "GRM" else model,
    ]
    try:
        seconds, *rows = subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=R_LIMIT
        ).stdout.splitlines()
    except subprocess.SubprocessError as error:
        print(f"R mirt gave no result on {work}: {type(error).__name__}", file=sys.stderr)
        return None
    return float(seconds), np.nan, split(np.loadtxt(rows), model)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", nargs="*", default=list(WORK))
    parser.add_argument("--bench", type=Path, default=Path(__file__).parents[2] / "shared" / "bench")
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.bench))
    import workloads

    jobs = {"Ogive": ogive_job, "theta-irt": theta_job, "Python mirt": mirt_job, "statsmodels": statsmodels_job}
    print("| Work | Program | Seconds | Peak MB | Times Ogive's | Short of the best log-likelihood |\n|" + "---|" * 6)
    for work in arguments.work:
        (floor, best), name = WORK[work], work if work in workloads.WORKLOADS else "exam-2pl"
        y, model, results = workloads.make(name), workloads.WORKLOADS[name][0], {}
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder) / "answers.npy", y)
            for program, job in jobs.items():
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                    results[program] = pool.submit(timed, job, work, model, path).result()
            results["R mirt"] = timed_in_r(work, model, y, Path(folder))
        for program, (seconds, megabytes, parameters) in ((name, own) for name, own in results.items() if own):
            short = f"{max(best - workloads.marginal_loglik(y, *parameters), 0):,.2f}" if parameters else ""
            ratio = f"(floor {floor})" if program == "Ogive" else f"{seconds / results['Ogive'][0]:,.1f}"
            print(
                f"| {work} | {program} | {seconds:.3g} | {megabytes:,.0f} | {ratio} | {short} |".replace("nan", ""),
                flush=True,
            )


if __name__ == "__main__":
    main()
