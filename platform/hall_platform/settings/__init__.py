"""Readies the environment, before any settings module reads a variable."""

import os
import sys

from hall_platform.embedded.datadir import DataDir
from hall_platform.variables import tidy_variables

tidy_variables()
DataDir.current().adopt_environment()

if module_dir := os.environ.get("AGENTHALL_MODULE_DIR"):
    sys.path.append(module_dir)  # last, so that nothing in it hides a library
