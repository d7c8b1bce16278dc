"""Lines for cuda-script that launch what vLLM and SGLang do in a step.

vLLM's symbols and grids are those of runs on an H200, and their order is that of its source.
SGLang's come from its source, and agree with runs of 0.5.17.
Long symbols are cut, and the times are chosen.
"""

from dataclasses import dataclass

LAYERS = 4
KV_WRITE = "_ZN4vllm30reshape_and_cache_flash_kernelI13__nv_bfloat16S1_LNS_18Fp8KVCacheDataTypeE0EE"
ATTENTION = "_ZN7cutlass13device_kernelIN5flash20enable_sm90_or_laterINS1_16FlashAttnFwdSm90"
GATHER = "_ZN2at6native24vectorized_gather_kernelILi16ElEEvPcS2_PT0_illllb"
INDEX = "_ZN2at6native24index_elementwise_kernelILi128ELi4EZNS0_16gpu_index_kernel"
ARGMAX = (
    "_ZN2at6native13reduce_kernelILi512ELi1ENS0_8ReduceOpIfNS0_9ArgMaxOpsIfEEjlLi4ELi4EEEEEvT1_"
)
CLAMP = "_ZN12_GLOBAL__N_121clamp_position_kernelIlEEvPT_PKS1_m"
STORE_05 = "_ZN12_GLOBAL__N_113store_kvcacheILl1024ELl1024ELi2ELb1ElEEvNS_18StoreKVCacheParamsE"
STORE_10 = "_ZN12_GLOBAL__N_120store_kvcache_kernelILl1024ELl1024ELj64ELb1ElEEvNS_18StoreKVCacheP"
CAPTURED = [1, 2, 4, *range(8, 256, 8), *range(256, 513, 16)]


@dataclass(frozen=True)
class Work:
    """Commands, and the GPU time that they take."""

    line: str = ""
    ns: int = 0

    def __add__(self, more):
        return Work(" ; ".join(filter(None, [self.line, more.line])), self.ns + more.ns)

    def __mul__(self, times):
        return Work(f"repeat {times} {{ {self.line} }}", times * self.ns)


def kernel(name, grid=1, ns=2000, **more):
    options = "".join(f" {key}={value}" for key, value in more.items())
    return Work(f"kernel {name} grid={grid} ns={ns}{options}", ns)


def padded(size):
    return next((captured for captured in CAPTURED if captured >= size), None)


@dataclass(frozen=True)
class Step:
    before: Work
    forward: Work
    after: Work

    def __mul__(self, times):
        return ((self.before + self.forward + self.after) * times).line


class Engine:
    """`captures` gains a line for each graph that a step needs. `slowness` is that of the GEMMs."""

    def __init__(self):
        self.slowness = 1
        self.captures = []
        self._graphs = {}

    def script(self, *lines):
        return [*self.captures, *lines]

    def graph(self, work):
        if work not in self._graphs:
            self._graphs[work] = number = len(self._graphs)
            # Each capture follows a dummy run of the same work.
            self.captures.append(f"{work.line} ; graph {number} {{ {work.line} }}")
        return Work(f"replay {self._graphs[work]}", work.ns)

    def dense(self, tokens):
        """As on a GPU, the GEMM has one grid for batches of any size."""
        gemm_ns = round(self.slowness * (40_000 + 200 * tokens))
        norm = kernel("triton_red_fused_fused_add_rms_norm_0", tokens)
        return norm + kernel("nvjet_sm90_tst_128x128_64x6_2x1_v_bz_TNT", 132, gemm_ns)

    def attention(self, tokens):
        return self.kv_write(tokens) + kernel(ATTENTION, 132, 10_000 + 20 * tokens)

    def eager(self, tokens):
        return self.dense(tokens) + (self.attention(tokens) + self.dense(tokens)) * LAYERS

    def whole(self, tokens):
        return self.graph(self.eager(tokens))

    def pieces(self, tokens):
        piece = self.graph(self.dense(tokens))
        return piece + (self.attention(tokens) + piece) * LAYERS

    def model(self, tokens, decodes):
        if not padded(tokens):
            return self.eager(tokens)
        return (self.whole if decodes else self.pieces)(padded(tokens))


class Vllm(Engine):
    def kv_write(self, tokens):
        return kernel(KV_WRITE, tokens)

    def logits(self, requests):
        gather = kernel(INDEX if requests == 1 else GATHER, requests)
        return gather + kernel("nvjet_sm90_tst_256x8_64x6_2x1_v_bz_TNT", 132, 30_000)

    def step(self, requests, tokens=None, drafts=0):
        """With `tokens`, it has prompts."""
        forward = kernel("_prepare_prefill_inputs_kernel", requests) if tokens else Work()
        forward += kernel("_prepare_pos_seq_lens_kernel", requests + 1)
        forward += kernel("_combine_sampled_and_draft_tokens_kernel", requests)
        forward += kernel("_gather_block_tables_kernel") + kernel("_compute_slot_mappings_kernel")
        forward += self.model(tokens or requests * (1 + drafts), not tokens)
        after = self.logits(requests) + kernel("_gumbel_sample_kernel", requests) + kernel(ARGMAX)
        after += kernel(INDEX) + kernel("_post_update_kernel", requests)
        if drafts:
            after += kernel("_prepare_prefill_inputs_kernel", requests)
            after += self.graph(self.attention(requests)) * drafts
        return Step(kernel("_apply_write_kernel"), forward, after)


class VllmFirstRunner(Vllm):
    def step(self, requests, tokens=None, drafts=0):
        slots = kernel("_compute_slot_mapping_kernel", requests + 1)
        forward = slots + self.model(tokens or requests * (1 + drafts), not tokens)
        after = self.logits(requests) + kernel(ARGMAX)
        if drafts:
            after += kernel("rejection_greedy_sample_kernel", requests)
            after += self.attention(requests) * drafts
        return Step(slots, forward, after)  # One for each of two groups of layers.


class Sglang(Engine):
    """Two warps write a token's keys and values."""

    def __init__(self, version, metadata):
        super().__init__()
        self.version, self.metadata = version, metadata

    def kv_write(self, tokens):
        if self.version == "0.5":
            return kernel(STORE_05, -(-tokens // 2), block=128)
        warps = next((n for n in (1, 2, 4) if 2 * tokens <= 132 * n), 8)
        return kernel(STORE_10, -(-2 * tokens // warps), block=32, block_y=warps)

    def step(self, requests, tokens=None):
        forward = kernel("compute_position_kernel", requests) if tokens else kernel(CLAMP)
        if self.metadata:
            forward += kernel(self.metadata, requests if tokens else padded(requests) or requests)
        forward += self.model(tokens or requests, not tokens)
        return Step(kernel(INDEX), forward, kernel(ARGMAX))


class Llama(Vllm):
    """The 16 layers of Llama 1B, with about the times that they have on an H200."""

    def dense(self, tokens):
        work = Work()
        for product, ns in [("a", 11), ("b", 86), ("a", 42), ("a", 17)]:
            work += kernel(f"nvjet_sm90_tst_{product}", 132, ns * (256 + tokens))
        for name, blocks, ns in [("silu", 8, 11), ("norm_0", 1, 3), ("norm_2", 1, 5), ("3", 4, 4)]:
            work += kernel(f"triton_fused_{name}", blocks * tokens, 1200 + ns * tokens)
        return work

    def attention(self, tokens):
        write = kernel(KV_WRITE, tokens, 1200 + 5 * tokens)
        return write + kernel(ATTENTION, 132, 5000 + 24 * tokens)

    def eager(self, tokens):
        return (self.attention(tokens) + self.dense(tokens)) * 16

    def warm_up(self):
        """A dummy run of each size that vLLM captures."""
        return [self.eager(tokens).line for tokens in reversed(CAPTURED)]
