"""What the plots share. matplotlib is optional, and is imported only to make a new figure."""

from collections.abc import Sequence

from .types import Foreign

COLOURS = "#0072B2", "#D55E00"  # Okabe and Ito's, for the colour-blind
GREY = "#888888"
AS_TYPED = {"parse_math": False, "usetex": False}  # users' text stays text


def bar_axes(ax: Foreign, captions: Sequence[str]) -> Foreign:
    """Return the given axes, or else new ones, laid out for one horizontal bar beside each caption."""
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("plot() needs matplotlib: pip install matplotlib") from error
        ax = pyplot.subplots(figsize=(9, 1.3 + 0.3 * max(3, len(captions))), layout="constrained")[1]
    ax.set_yticks(range(len(captions)), captions, **AS_TYPED)
    ax.set_ylim(len(captions) - 0.4, -0.6)
    ax.use_sticky_edges = False
    ax.axvline(0, color="black", linewidth=0.8)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
