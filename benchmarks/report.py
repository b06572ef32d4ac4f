"""The results of run.py, as Markdown and as a chart."""

from common import duration, markdown, times
from matplotlib.figure import Figure

BATCHES = [10**power for power in range(7)]


def against_fastest(seconds):
    """How many times as long the fastest peer takes, and its name."""
    fastest = min((peer for peer in seconds if peer != "nbfast"), key=seconds.get)
    return times(seconds[fastest] / seconds["nbfast"]), fastest


def ratios(seconds):
    return times(seconds["scikit-learn"] / seconds["nbfast"]), " ".join(against_fastest(seconds))


def batch_jobs(jobs):
    def line(job):
        ours, name = job["seconds"]["nbfast"], job["workload"] if job["job"] == "fit" else ""
        of_floor = times(ours / job["floor"]["seconds"]) if job["floor"] else ""
        peaks = " / ".join(f"{size / 1e6:,.0f}" for size in job["peak_bytes"].values())
        return name, job["job"], duration(ours), duration(job["one_thread"]), of_floor, *ratios(job["seconds"]), peaks

    head = ["Batch", "Job", "nbfast", "One thread", "Of the floor", "scikit-learn", "Fastest peer"]
    return markdown([*head, "Peak MB, nbfast / scikit-learn"], [line(job) for job in jobs if job["job"] != "one row"])


def single_rows(jobs):
    def line(job):
        tails = " / ".join(duration(job["p99"][peer]) for peer in ("nbfast", "scikit-learn"))
        return job["workload"], duration(job["seconds"]["nbfast"]), *ratios(job["seconds"]), tails

    head = ["One row", "nbfast, median", "scikit-learn", "Fastest peer", "99th percentile, nbfast / scikit-learn"]
    return markdown(head, [line(job) for job in jobs if job["job"] == "one row"])


def batch_sizes(batches):
    lines = {batch["workload"]: dict.fromkeys(BATCHES, "") for batch in batches}
    for batch in batches:
        seconds = batch["seconds"]
        lines[batch["workload"]][batch["batch"]] = f"{duration(seconds['nbfast'])}, {against_fastest(seconds)[0]}"
    head = ["predict by rows, against the fastest peer", *(f"{rows:,}" for rows in BATCHES)]
    return markdown(head, [(name, *cells.values()) for name, cells in lines.items()])


def limits(jobs):
    floors = [job["floor"] for job in jobs if job.get("floor")]
    if not floors:
        return ""
    reads, flops = (sorted(round(floor[name] / 1e9) for floor in floors) for name in ("bandwidth", "flops"))
    return f"Memory read at {reads[0]} to {reads[-1]} GB/s, and float64 peaked at {flops[0]} to {flops[-1]} GFLOP/s.\n"


def tables(results):
    jobs, start = results["jobs"], results["first_prediction"]
    return "\n".join([
        f"{results['machine']}.\nPeers: {', '.join(results['peers'])}.",
        limits(jobs),
        batch_jobs(jobs),
        single_rows(jobs),
        batch_sizes(results["batches"]),
        f"From starting Python to the first prediction of a saved model: {duration(start['nbfast'])}, against "
        f"{duration(start['scikit-learn'])} with scikit-learn and joblib.\n",
    ])  # fmt: skip


def chart(results):
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    for ax, kind in zip(figure.subplots(1, 3, sharey=True), ["fit", "predict", "one row"], strict=True):
        jobs = [job for job in results["jobs"] if job["job"] == kind]
        gains = [job["seconds"]["scikit-learn"] / job["seconds"]["nbfast"] for job in jobs]
        bars = ax.barh([job["workload"] for job in jobs], gains, color="#0072B2")
        ax.bar_label(bars, list(map(times, gains)), padding=3, fontsize="small")
        ax.set(title=kind, xscale="log", xlim=(min(1, *gains) * 0.9, max(gains) * (30 if kind == "one row" else 3)))
        ax.spines[["top", "right"]].set_visible(False)
    figure.axes[0].invert_yaxis()
    figure.supxlabel("nbfast's speed as a multiple of scikit-learn's", fontsize="medium")
    return figure
