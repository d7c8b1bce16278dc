"""The real llama-server, if it is on PATH. conda-forge has it, as llama.cpp."""

import json
import re
import shutil
import urllib.request

import pytest

import tiny_model
from documents import finding_ids, report
from harness import opener
from launching import free_port


@pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH")
def test_our_token_counts_are_its_own(launch, tmp_path):
    port, model = free_port(), tiny_model.write(tmp_path / "tiny.gguf")
    run = launch("llama-server", "-m", model, "--port", port, "-t", "1", "-c", "1024")
    run.signals_when(lambda s: s.resources("engine"), seconds=90)

    def ask(path, **body):
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}")
        with opener.open(request, json.dumps(body).encode() if body else None, 60) as reply:
            return reply.read().decode()

    replies = [json.loads(ask("/completion", prompt=f"{n}?", n_predict=n)) for n in (5, 20, 12)]
    generated = sum(reply["tokens_predicted"] for reply in replies)
    own = {n: int(v) for n, v in re.findall(r"^(\S+tokens\w*)_total (\d+)$", ask("/metrics"), re.M)}
    assert own["llamacpp:tokens_predicted"] == generated == 37
    assert own["llamacpp:prompt_tokens"] > 0
    run.signals_when(lambda s: {name: s.number(name) for name in own} == own)
    print(f"\n{own}")

    run.process.terminate()
    assert run.finish().number("engine_down_events") == 0
    shown = report(run.output)
    assert (shown["engine"]["generated_tokens"], finding_ids(shown)) == (37, [])
