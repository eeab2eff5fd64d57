from sphinx.application import Sphinx

from cellsim import __version__

project = "cellsim"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.doctest", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "cellsim"
exclude_patterns = ["_build"]
default_role = "code"
myst_heading_anchors = 3
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
# The examples write files.
doctest_global_setup = """
import contextlib, tempfile
_page = contextlib.ExitStack()
_page.enter_context(contextlib.chdir(_page.enter_context(tempfile.TemporaryDirectory())))
"""
doctest_global_cleanup = "_page.close()"


def _hide_private_constructors(
    app: Sphinx, what: str, name: str, *details: object
) -> tuple[str, None] | None:
    made_by_the_library = ("Census", "Clock", "History", "Location", "Pattern", "Place", "Rng")
    made_by_the_library += ("SweepResults",)
    return ("", None) if name.rpartition(".")[2] in made_by_the_library else None


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-signature", _hide_private_constructors)
