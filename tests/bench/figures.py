"""What run.py has measured, as the tables and the plot of docs/performance.md."""

import math
import re

NAMES = {"advection": "advection", "spinodal": "Cahn-Hilliard", "multigrid": "multigrid"}
YARDSTICKS = {"advection": "the sample kernel", "spinodal": "cuFFT's bare pair", "multigrid": "JAX"}


def shape_of(cells):
    return f"{cells[0]}{'²³'[len(cells) - 2]}" if len(set(cells)) == 1 else " x ".join(map(str, cells))


def title_of(run):
    precision = f", float{run['bits']}" if run["kind"] == "spinodal" else ""
    return f"{NAMES[run['kind']]}, {shape_of(run['cells'])}{precision}"


def duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{seconds * scale:#.3g}".rstrip(".") + f" {unit}"


def table(*rows):
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def steps_in(run):
    """A solve counts as one."""
    return 1 if run["kind"] == "multigrid" else run["steps"]


def verdict(text, met):
    return text if met else f"{text}, missed"


def table_of_targets(targets):
    rows = [["work", "Simserve", "yardstick", "its time", "ratio", "target"]]
    for run in targets["kernels"]:
        ours, theirs = (run[key] / steps_in(run) for key in ("seconds", "yardstick_seconds"))
        goal = verdict(f"{run['target']}x", theirs / ours >= run["target"])
        work = title_of(run) + (", to 10⁻¹⁰" if run["kind"] == "multigrid" else ", a step")
        rows.append(
            [work, duration(ours), YARDSTICKS[run["kind"]], duration(theirs), f"{theirs / ours:.2f}x as fast", goal]
        )
    job = targets["files"]
    slower, name = max((job["copy_seconds"], "copy and sync"), (job["stream_seconds"], "a bare gRPC stream"))
    ratio = job["seconds"] / slower
    work = "a job of 2²⁷ cells from files, outside the kernel"
    rows.append(
        [work, duration(job["seconds"]), name, duration(slower), f"{ratio:.2f}x as long", verdict("1.5x", ratio <= 1.5)]
    )
    ours, theirs = (targets["snapshots"][key] for key in ("seconds", "yardstick_seconds"))
    cost = ours / theirs - 1
    work = "a snapshot every 200 ms, 4096²"
    rows.append([work, duration(ours), "none taken", duration(theirs), f"{cost:+.1%}", verdict("5%", cost < 0.05)])
    card = targets["card"]
    return (
        f"Measured on an {card['name']} with {card['driver']}. A timer that is off costs "
        f"{1e9 * card['idle_timer_seconds']:.1f} ns a launch.\n\n{table(*rows)}"
    )


def table_of_sizes(targets, sizes):
    def cost(run, steps):
        picoseconds = float(f"{1e12 * run['seconds'] / steps / math.prod(run['cells']):.3g}")
        return f"{picoseconds:,.0f}" if picoseconds >= 100 else f"{picoseconds:#.3g}"

    def row(title, usual, others, steps):
        small, large = (f"{cost(run, steps(run))} ({shape_of(run['cells'])})" for run in others)
        return [title, small, cost(usual, steps(usual)), large]

    rows = [
        row(title_of(usual), usual, others, steps_in)
        for usual, others in zip(targets["kernels"], sizes["kernels"], strict=True)
    ]
    rows.append(row("a job from files, outside the kernel", targets["files"], sizes["files"], lambda _: 1))
    return table(["work", "a tenth", "as above", "ten times"], *rows)


def tables_of_targets(targets, sizes=None):
    return {"targets": table_of_targets(targets)} | ({"sizes": table_of_sizes(targets, sizes)} if sizes else {})


def size(count):
    unit, scale = ("MB", 1e6) if count >= 1e6 else ("kB", 1e3)
    return f"{count / scale:.0f} {unit}" if count >= 10 * scale else f"{count / scale:.1f} {unit}"


def write_tables(page, tables):
    text = page.read_text()
    for name, content in tables.items():
        place = re.compile(f"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
        text, count = place.subn(f"\\g<1>\n{content}\n\n\\g<2>", text)
        assert count == 1, f"{page} has no place for the {name}"
    page.write_text(text)
    return "\n\n".join(tables.values())


def flops_of(run):
    """Those that the method needs; what is computed twice, in margins, does not count."""
    cells, axes = math.prod(run["cells"]), len(run["cells"])
    stencil = 3 * axes + 2
    a_cell = {
        "advection": 40,
        "spinodal": 5 * math.log2(cells) + 15,
        "multigrid": (5 * stencil + 4 * axes) / (1 - 2**-axes) + stencil + 4,
    }
    return a_cell[run["kind"]] * cells * run["steps"]


def draw_roofline(path, targets, sizes=None):
    import matplotlib.pyplot as plt

    card = targets["card"]
    figure, axes = plt.subplots(figsize=(9.5, 5), layout="constrained")
    for bits, style in (32, "-"), (64, "--"):
        peak, bandwidth = card[f"float{bits}_flops"] / 1e12, card["bytes_per_second"] / 1e12
        axes.loglog([0.3, peak / bandwidth, 8000], [0.3 * bandwidth, peak, peak], style, color="black", linewidth=1)
        axes.annotate(f"float{bits}: {peak:.0f} TFLOP/s", (7500, 1.07 * peak), ha="right")
    axes.annotate(f"{card['bytes_per_second'] / 1e9:.0f} GB/s", (1.6, 2.2 * bandwidth), ha="right")
    for index, usual in enumerate(targets["kernels"]):
        colour, marker = f"C{index}", {"advection": "o", "spinodal": "s", "multigrid": "^"}[usual["kind"]]
        for run in [*(sizes["kernels"][index] if sizes else []), usual]:
            style = {"label": title_of(run)} if run is usual else {"fillstyle": "none", "markersize": 5}
            axes.plot(
                flops_of(run) / run["bytes"], flops_of(run) / run["seconds"] / 1e12, marker, color=colour, **style
            )
    axes.plot([], [], "o", color="grey", fillstyle="none", markersize=5, label="a tenth and ten times the size")
    axes.set(xlabel="operations a byte of memory traffic", ylabel="TFLOP/s", xlim=(0.3, 8000), title=card["name"])
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=100)
