"""A MkDocs hook that adds the README, the changelog and the examples to the site, and mends the links to them."""

import inspect
import sys
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parent.parent


def on_config(config: MkDocsConfig) -> None:
    """Prepare the package for mkdocstrings, which imports every module and looks each class up by `__module__`."""
    import nbfast

    for public in (getattr(nbfast, name) for name in nbfast.__all__):
        if getattr(public, "__module__", None) == "nbfast":
            public.__module__ = next(filter(inspect.isroutine, vars(public).values())).__module__
    # This CPU may not run every kernel.
    for isa in {"avx2", "avx512"} - set(nbfast.runtime_info()["available_isas"]):
        sys.modules[f"nbfast._kernels_{isa}"] = None


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the files that lie outside this folder."""
    outside = {"index.md": ROOT / "README.md", "changelog.md": ROOT / "CHANGELOG.md"}
    outside |= {f"examples/{path.name}": path for path in ROOT.glob("examples/*.py")}
    for name, path in outside.items():
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    """Turn the links that suit the repository into those that suit the site."""
    return markdown.replace("](docs/", "](").replace("](../", "](").replace("](CHANGELOG.md", "](changelog.md")
