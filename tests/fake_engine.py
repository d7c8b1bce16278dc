"""Runs fakes/engine/server.py under an engine's name, and sets what it answers."""

import sys

from harness import ROOT
from launching import free_port

SOURCE = (ROOT / "tests/fakes/engine/server.py").read_text()
VLLM_METRICS = """\
# TYPE vllm:generation_tokens_total counter
vllm:generation_tokens_total{{model_name="m"}} {tokens}
# TYPE vllm:prompt_tokens_total counter
vllm:prompt_tokens_total{{model_name="m"}} 50
# TYPE vllm:num_requests_waiting gauge
vllm:num_requests_waiting{{model_name="m"}} 3
# TYPE vllm:kv_cache_usage_perc gauge
vllm:kv_cache_usage_perc{{model_name="m"}} 0.25
# TYPE vllm:time_to_first_token_seconds histogram
vllm:time_to_first_token_seconds_bucket{{le="0.1"}} 6
vllm:time_to_first_token_seconds_bucket{{le="0.5"}} 9
vllm:time_to_first_token_seconds_bucket{{le="+Inf"}} 10
vllm:time_to_first_token_seconds_count 10
vllm:time_to_first_token_seconds_sum 2
"""


class Engine:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.env = {"ENGINE_FOLDER": str(folder), "ENGINE_PORT": str(self.port)}

    def program(self, name):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!{sys.executable}\n{SOURCE}")
        path.chmod(0o755)
        return path

    def answer(self, path, body="", how=200):
        fresh = self.folder / "fresh"
        fresh.write_text(f"{how}\n{body}")
        fresh.rename(self.folder / path.replace("/", "_"))

    def requests(self):
        log = self.folder / "requests"
        return log.read_text().splitlines() if log.exists() else []
