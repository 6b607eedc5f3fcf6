"""The agent of the tutorial, exactly as the page gives it."""

import runpy
from pathlib import Path

_blocks = runpy.run_path(str(Path(__file__).parents[1] / "docs/pages.py"))["blocks"]
exec(_blocks("docs/tutorial.md", "python")[0])
