"""The `agenthall` command."""

import argparse
import os
import resource
import sys
from contextlib import suppress
from importlib.metadata import version

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line, load_command_class
from django.db import OperationalError

from hall_platform.memory import collect_rarely
from hall_platform.variables import tidy_variables

# These make the environment that the settings are read from, so they run without loading the apps.
STANDALONE = {"up", "backup", "restore"}

USAGE = """\
Agenthall hosts AI agents behind the A2A protocol.

  agenthall up --demo        Start everything, with demo agents
  agenthall new NAME         Write an agent and its test
  agenthall up FILE.py       Start everything, and publish that file's agents
  agenthall verify URL       Test any A2A agent against its card

`agenthall help` lists every command, and `agenthall COMMAND --help` its options."""


def main() -> None:
    collect_rarely()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hall_console.settings")
    tidy_variables()
    _allow_many_sockets()
    shared = argparse.ArgumentParser("agenthall", add_help=False, allow_abbrev=False)
    shared.add_argument("--data-dir")
    options, arguments = shared.parse_known_args()
    if options.data_dir:
        os.environ["AGENTHALL_DATA_DIR"] = options.data_dir
    try:
        if arguments in ([], ["-h"], ["--help"]):
            print(USAGE)
        elif arguments in (["version"], ["--version"]):  # Django would give its own
            print("agenthall", version("agenthall"))
        elif arguments[0] in STANDALONE:
            command = load_command_class("hall_console", arguments[0])
            command.execute(**vars(command.create_parser("agenthall", arguments[0]).parse_args(arguments[1:])))
        else:
            settings.INSTALLED_APPS  # noqa: B018 (Django would hide a bad setting behind "Unknown command")
            execute_from_command_line(["agenthall", *arguments])
    except (CommandError, ImproperlyConfigured, OSError) as error:
        sys.exit(str(error))
    except OperationalError as error:
        sys.exit(f"The database failed ({error}). Is `agenthall up` running on this --data-dir, or DATABASE_URL right?")


def _allow_many_sockets() -> None:
    """Each open stream and each model call takes one, and the usual limit is 1024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 65536 if hard == resource.RLIM_INFINITY else hard), hard))
