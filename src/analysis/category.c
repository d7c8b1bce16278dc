#include "analysis/category.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* What a kernel does is said near the start of its name. */
#define SEARCHED_BYTES 1024
#define START_HASHES 4096

static const struct {
    const char *name;
    const char *const *keywords;
} categories[CATEGORY_COUNT] = {
    [CATEGORY_COLLECTIVE] = { "collective",
                              WORDS("nccl", "allreduce", "all_reduce", "allgather", "all_gather",
                                    "reducescatter", "reduce_scatter", "alltoall", "all_to_all",
                                    "cross_device_reduce", "nvshmem", "deep_ep::") },
    [CATEGORY_MOE] = { "moe", WORDS("moe", "expert", "topkgating", "grouped_topk", "mm_ids") },
    [CATEGORY_ATTENTION] = { "attention",
                             WORDS("attention", "attn", "fmha", "flash_fwd", "flash_bwd",
                                   "flash::", "sdpa", "mla_", "mlapaged", "kernel_mha", "xqa",
                                   "batchprefill", "batchdecode", "singleprefill", "singledecode",
                                   "prefillwithkv", "mergestate", "merge_state",
                                   "_fwd_kernel_stage", "_fwd_grouped_kernel") },
    [CATEGORY_NORM] = { "norm", WORDS("norm", "bn_fw", "bn_bw", "rowwisemoments", "gammabeta") },
    [CATEGORY_KV_CACHE] = { "kv cache",
                            WORDS("kvcache", "kv_cache", "_and_cache", "gather_cache",
                                  "copy_blocks", "swap_blocks", "kv_buffer", "kv_indices",
                                  "store_kv", "slot_mapping", "k_set_rows") },
    [CATEGORY_GEMM] = { "gemm",
                        WORDS("gemm", "gemv", "nvjet", "xmma", "matmul", "mul_mat", "cublas",
                              "marlin", "machete", "scaled_mm", "triton_tem_", "triton_mm", "bmm_",
                              "splitkreduce", "conv1d", "conv2d", "conv3d", "convolve", "winograd",
                              "fprop", "dgrad", "wgrad") },
    [CATEGORY_ROTARY] = { "rotary", WORDS("rotary", "rope") },
    [CATEGORY_ACTIVATION] = { "activation",
                              WORDS("silu", "gelu", "relu", "swiglu", "geglu", "sigmoid", "tanh",
                                    "act_and_mul", "activation", "softplus", "unary_gated") },
    [CATEGORY_SAMPLING] = { "sampling", WORDS("sampl", "topk", "top_k", "topp", "top_p", "argmax",
                                              "multinomial", "penalt", "gumbel") },
    [CATEGORY_SOFTMAX] = { "softmax", WORDS("softmax", "soft_max") },
    [CATEGORY_EMBEDDING] = { "embedding",
                             WORDS("embed", "indexselect", "index_select", "get_rows") },
    [CATEGORY_QUANT] = { "quant", WORDS("quant") },
    [CATEGORY_REDUCTION] = { "reduction", WORDS("reduc", "triton_red_", "triton_per_", "scan",
                                                "cumsum", "sum_rows") },
    [CATEGORY_ELEMENTWISE] = { "elementwise",
                               WORDS("elementwise", "pointwise", "triton_poi_", "triton_for_",
                                     "multi_tensor_apply", "bin_bcast", "unary", "scale_f32",
                                     "fill", "dropout") },
    [CATEGORY_COPY] = { "copy", WORDS("copy", "cpy", "memset", "transpose", "concat", "permute",
                                      "gather", "scatter", "nchwtonhwc", "nhwctonchw") },
    [CATEGORY_OTHER] = { "other", (const char *const[]){ NULL } },
};

/* Words that hold a keyword and mean something else. */
static const char *const misleading[] = { "normal_", "renorm", "propert", "upsampl" };

static const struct {
    const char *name;
    const char *const *starts;
} libraries[] = {
    { "vllm", WORDS("vllm") },
    { "flashinfer", WORDS("flashinfer") },
    { "flash", WORDS("flash") },
    { "cutlass", WORDS("cutlass") },
    { "thrust", WORDS("thrust") },
    { "sglang", WORDS("sglang") },
    { "c10", WORDS("c10") },
    { "at::native", WORDS("at::") },
    { "cub", WORDS("cub::") },
    { "trtllm", WORDS("tensorrt_llm", "trtllm") },
    { "nccl", WORDS("nccl") },
    { "cuBLAS", WORDS("cublas", "gemm", "gemv", "nvjet", "maxwell_", "pascal_", "volta_", "turing_",
                      "ampere_", "ada_", "hopper_", "blackwell_") },
};

/* Every keyword has at least three characters. */
static size_t hash_start(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    return (bytes[0] * 961u + bytes[1] * 31u + bytes[2]) % START_HASHES;
}

enum category category_guess(const char *name)
{
    char lower[SEARCHED_BYTES];
    string_copy(lower, sizeof(lower), name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (size_t i = 0; i < COUNT_OF(misleading); i++)
        for (char *at = lower; (at = strstr(at, misleading[i]));)
            memset(at, ' ', strlen(misleading[i]));

    /* This spares most of the searches, which dominate in a run with many kernels. */
    bool has_start[START_HASHES] = { false };
    for (const char *at = lower; at[0] && at[1]; at++)
        has_start[hash_start(at)] = true;
    for (enum category category = 0; category < CATEGORY_COUNT; category++)
        for (const char *const *word = categories[category].keywords; *word; word++)
            if (has_start[hash_start(*word)] && strstr(lower, *word))
                return category;
    return CATEGORY_OTHER;
}

const char *category_name(enum category category)
{
    return categories[category].name;
}

static bool starts_with_architecture(const char *function)
{
    size_t digits = string_starts_with(function, "sm") ? strspn(function + 2, "0123456789") : 0;
    return digits && function[2 + digits] == '_';
}

const char *library_guess(const char *function)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        for (const char *const *start = libraries[i].starts; *start; start++)
            if (strncasecmp(function, *start, strlen(*start)) == 0)
                return libraries[i].name;
    return starts_with_architecture(function) ? "cuBLAS" : NULL;
}
