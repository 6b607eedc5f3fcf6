import subprocess
import sys

from tests.harness.installation import ROOT


def test_a_short_seeded_run_has_no_violation():
    command = [sys.executable, "-m", "tests.chaos", "--tasks=300", "--faults=12", "--callers=40", "--seconds-apart=1"]
    run = subprocess.run([*command, "--patience=90"], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert "12 faults" in run.stdout
