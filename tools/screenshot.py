#!/usr/bin/env python3
"""Takes a picture of the live page, of a run on a machine that needs no browser.

Beside the run:   tools/screenshot.py record http://127.0.0.1:18259 replies.jsonl
With Chromium:    tools/screenshot.py shoot replies.jsonl page.png
"""

import argparse
import http.server
import sys
import threading
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from browser import Browser  # noqa: E402
from harness import opener, wait_for  # noqa: E402

# The plots take their times from the replies, so the page can be made to ask faster.
HURRY = "const later = setTimeout; window.setTimeout = (work) => later(work, 20);"


def record(options: argparse.Namespace) -> None:
    with options.replies.open("wb") as out:
        for _ in range(options.seconds):
            with opener.open(f"{options.url}/report?top=500&window=10s", timeout=10) as reply:
                out.write(reply.read())
            time.sleep(1)


def shoot(options: argparse.Namespace) -> None:
    replies = options.replies.read_bytes().splitlines()
    all_shown = threading.Event()

    class Replay(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments, directory=str(ROOT / "web"))

        def do_GET(self) -> None:
            if not self.path.startswith("/report?"):
                super().do_GET()
            elif replies:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(replies.pop(0))
            else:
                all_shown.set()
                threading.Event().wait()  # Unanswered, so that the page stays as it is.

        def log_message(self, format: str, *arguments: Any) -> None:
            """Keeps the terminal quiet."""

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Replay)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with Browser() as browser:
        browser.call("Page.addScriptToEvaluateOnNewDocument", source=HURRY)
        browser.open(f"http://127.0.0.1:{server.server_port}/")
        wait_for(all_shown.is_set, 120, "the page to take every reply")
        for selector in options.click:
            browser.click(selector)
        options.picture.write_bytes(browser.screenshot(options.width, options.height))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    steps = parser.add_subparsers(required=True, dest="step")
    recorder = steps.add_parser("record")
    recorder.add_argument("url")
    recorder.add_argument("replies", type=Path)
    recorder.add_argument("--seconds", type=int, default=32)
    shooter = steps.add_parser("shoot")
    shooter.add_argument("replies", type=Path)
    shooter.add_argument("picture", type=Path)
    shooter.add_argument("--width", type=int, default=1360)
    shooter.add_argument("--height", type=int, default=1000)
    shooter.add_argument("--click", action="append", default=[], metavar="CSS_SELECTOR")
    options = parser.parse_args()
    {"record": record, "shoot": shoot}[options.step](options)


if __name__ == "__main__":
    main()
