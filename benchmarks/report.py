"""The results of run.py, as Markdown and as a chart."""

from common import duration, markdown, times
from matplotlib.figure import Figure


def ratios(seconds):
    """How many times as long scikit-learn and the fastest peer take."""
    fastest = min((peer for peer in seconds if peer != "nbfast"), key=seconds.get)
    return times(
        seconds["scikit-learn"] / seconds["nbfast"]
    ), f"{times(seconds[fastest] / seconds['nbfast'])} {fastest}"


def tables(results):
    batch_jobs, single_rows = [], []
    for job in results["jobs"]:
        ours = job["seconds"]["nbfast"]
        if job["job"] == "one row":
            tails = (duration(job["p99"][peer]) for peer in ("nbfast", "scikit-learn"))
            single_rows.append((job["workload"], duration(ours), *ratios(job["seconds"]), " / ".join(tails)))
            continue
        of_floor = times(ours / job["floor"]) if "floor" in job else ""
        peaks = " / ".join(f"{size / 1e6:,.0f}" for size in job["peak_bytes"].values())
        name = job["workload"] if job["job"] == "fit" else ""
        batch_jobs.append(
            (name, job["job"], duration(ours), duration(job["one_thread"]), of_floor, *ratios(job["seconds"]), peaks)
        )
    sizes = [
        (f"{row['batch']:,}", duration(row["seconds"]["nbfast"]), *ratios(row["seconds"])) for row in results["batches"]
    ]
    against, limits, start = ["scikit-learn", "Fastest peer"], results["limits"], results["first_prediction"]
    batch_head = ["Batch", "Job", "nbfast", "One thread", "Of the floor", *against, "Peak MB, nbfast / scikit-learn"]
    return "\n".join([
        f"{results['machine']}.\nPeers: {', '.join(results['peers'])}.",
        f"Memory read at {limits['bytes_per_second'] / 1e9:.0f} GB/s, and the float64 peak was "
        f"{2 * limits['multiply_adds_per_second'] / 1e9:.0f} GFLOP/s.\n",
        markdown(batch_head, batch_jobs),
        markdown(["One row", "nbfast, median", *against, "99th percentile, nbfast / scikit-learn"], single_rows),
        markdown(["Rows for GaussianNB, 16 features, 2 classes", "nbfast", *against], sizes),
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
