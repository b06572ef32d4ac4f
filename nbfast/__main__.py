"""The command `nbfast`. Its libraries are an extra."""

import sys
from importlib.util import find_spec


def main() -> None:
    """Run the command, or say what to install."""
    if not all(map(find_spec, ("click", "duckdb", "pyarrow", "tabulate"))):
        sys.exit('The command needs its extra: pip install "nbfast[cli]"')
    from ._cli.commands import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
