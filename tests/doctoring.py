"""Runs `graphsignal doctor`, and reads its table."""

import os
import re
import subprocess
from typing import NamedTuple


class Row(NamedTuple):
    verdict: str
    seen: str
    fix: str


class Examination(dict):
    """The rows, by the name of their check."""

    def __init__(self, program, *words, env=None):
        result = subprocess.run(
            [program, "doctor", *words],
            env={**os.environ, "COLUMNS": "9999", "GRAPHSIGNAL_LISTEN_PORT": "0", **(env or {})},
            capture_output=True,
            text=True,
            timeout=200,
            check=False,
        )
        self.status, self.text = result.returncode, result.stdout + result.stderr
        rows = re.findall(r"^(\w+) +(\w+) +(.*)\n(?: +fix: (.*)\n)?", result.stdout, re.M)
        super().__init__({name: Row(verdict, seen, fix) for verdict, name, seen, fix in rows[:-1]})

    def __repr__(self):
        return self.text

    def named(self, verdict):
        return [name for name, row in self.items() if row.verdict == verdict]
