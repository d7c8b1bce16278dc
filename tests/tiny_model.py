"""A small Llama with random weights, in llama.cpp's format."""

import pytest

LAYERS, WIDTH, MLP, HEADS = 4, 512, 1536, 8
SPECIAL = ["<unk>", "<s>", "</s>"]
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
WORDS = [f"▁w{number}" for number in range(2048 - len(SPECIAL) - len(BYTES))]


def write(path):
    gguf, numpy = pytest.importorskip("gguf"), pytest.importorskip("numpy")
    random = numpy.random.default_rng(0)
    tokens, kind = [*SPECIAL, *BYTES, *WORDS], gguf.TokenType
    kinds = [kind.UNKNOWN, kind.CONTROL, kind.CONTROL, *[kind.BYTE] * len(BYTES)]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(8192)
    writer.add_embedding_length(WIDTH)
    writer.add_block_count(LAYERS)
    writer.add_feed_forward_length(MLP)
    writer.add_head_count(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_scores([0.0] * len(tokens))
    writer.add_token_types(kinds + [kind.NORMAL] * len(WORDS))

    def matrix(rows, columns):
        return (random.standard_normal((rows, columns)) / columns**0.5).astype("float16")

    ones = numpy.ones(WIDTH, "float32")
    output = matrix(len(tokens), WIDTH)
    output[: len(kinds)] = 0  # So that it never ends, and says only whole words.
    tensors = {"token_embd": matrix(len(tokens), WIDTH), "output_norm": ones, "output": output}
    for layer in range(LAYERS):
        parts = {f"attn_{name}": matrix(WIDTH, WIDTH) for name in ("q", "k", "v", "output")}
        parts |= {"ffn_gate": matrix(MLP, WIDTH), "ffn_up": matrix(MLP, WIDTH)}
        parts |= {"ffn_down": matrix(WIDTH, MLP), "attn_norm": ones, "ffn_norm": ones}
        tensors |= {f"blk.{layer}.{name}": tensor for name, tensor in parts.items()}
    for name, tensor in tensors.items():
        writer.add_tensor(f"{name}.weight", tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path
