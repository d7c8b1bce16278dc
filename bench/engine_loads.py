"""Loads for an inference server: users who each send a request as soon as their last has ended."""

import itertools
import json
import random
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from engine_models import SPECIAL_WORDS, VOCABULARY
from footprint import opener

MODEL_NAME = "m"
PATIENCE_S = 180


@dataclass(frozen=True)
class Served:
    """The tokens are those that the engine's replies count."""

    ns: int
    requests: int
    prompt_tokens: int
    generated_tokens: int


@dataclass(frozen=True)
class Load:
    name: str
    users: int
    prompt_tokens: int
    answer_tokens: int
    requests_each: int = 1

    def send(self, url: str, seconds: float = 0, seed: object = None) -> Served:
        """Each user sends its requests, and more until `seconds` have passed."""
        began = time.monotonic_ns()

        def user(number: int) -> list[dict[str, int]]:
            chance = random.Random(None if seed is None else f"{seed} {number}")
            usages = [self._complete(url, chance) for _ in range(self.requests_each)]
            while time.monotonic_ns() - began < seconds * 1e9:
                usages.append(self._complete(url, chance))
            return usages

        with ThreadPoolExecutor(self.users) as pool:
            usages = list(itertools.chain.from_iterable(pool.map(user, range(self.users))))
        return Served(
            time.monotonic_ns() - began,
            len(usages),
            sum(usage["prompt_tokens"] for usage in usages),
            sum(usage["completion_tokens"] for usage in usages),
        )

    def _complete(self, url: str, chance: random.Random) -> dict[str, int]:
        # Random tokens, so that no prompt is in the prefix cache.
        prompt = chance.choices(range(len(SPECIAL_WORDS), VOCABULARY), k=self.prompt_tokens)
        body = {"model": MODEL_NAME, "prompt": prompt, "max_tokens": self.answer_tokens}
        body |= {"temperature": 0, "ignore_eos": True}
        request = urllib.request.Request(
            f"{url}/v1/completions", json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        with opener.open(request, timeout=PATIENCE_S) as reply:
            usage: dict[str, int] = json.load(reply)["usage"]
            return usage


ONE_USER = Load("1 user", users=1, prompt_tokens=128, answer_tokens=256)
MANY_USERS = Load("32 users", users=32, prompt_tokens=128, answer_tokens=256)
LONG_PROMPTS = Load("long prompts", users=4, prompt_tokens=2000, answer_tokens=1)
LOADS = [ONE_USER, MANY_USERS, LONG_PROMPTS]
