#include "analysis/category.h"

#include "base/pattern.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* What a kernel does is said near the start of its name. */
#define SEARCHED_BYTES 1024
#define START_HASHES 4096

static const struct {
    const char *name;
    const char *const *keywords;
} categories[CATEGORY_COUNT] = {
    [CATEGORY_COLLECTIVE] = { "collective",
                              WORDS("nccl", "onerankreduce", "allreduce", "all_reduce", "allgather",
                                    "all_gather", "reducescatter", "reduce_scatter", "alltoall",
                                    "all_to_all", "all2all", "cross_device_", "nvshmem", "deep_ep",
                                    "internode", "intranode", "lamport", "multimem", "mnnvl",
                                    "userbuffers", "mscclpp") },
    [CATEGORY_MOE] = { "moe", WORDS("moe", "expert", "topkgating", "grouped_topk",
                                    "group_idx_and_topk", "topk_with_k2", "mm_ids", "routing",
                                    "inputrows", "noaux", "ep_scatter", "ep_gather") },
    [CATEGORY_ATTENTION] = { "attention",
                             WORDS("attention", "attn", "fmha", "flash_fwd", "flash_bwd",
                                   "flash::", "sdpa", "mla_", "mlapaged", "mladecode", "kernel_mha",
                                   "xqa", "mqa_logits", "batchprefill", "batchdecode",
                                   "singleprefill", "singledecode", "prefillwithkv", "podwithkv",
                                   "mergestate", "merge_state", "_fwd_grouped_kernel",
                                   "reduce_segments", "dot_do_o", "convert_dq",
                                   /* Linear attention and state spaces, which take its place in a
                                      layer. */
                                   "delta_rule", "deltarule", "gated_delta", "gdn_", "_gdn", "kda_",
                                   "_kda", "fused_recurrent", "chunk_fwd", "chunk_gla", "dot_kkt",
                                   "recompute_w_u", "wkv", "selective_scan", "selective_state",
                                   "ssm_scan", "chunk_scan", "chunk_state", "state_passing") },
    [CATEGORY_NORM] = { "norm", WORDS("norm", "rms_", "bn_fw", "bn_bw", "ln_fwd", "ln_bwd",
                                      "rowwisemoments", "gammabeta", "fusedparamscuda",
                                      "internalgradientscuda") },
    [CATEGORY_KV_CACHE] = { "kv cache",
                            WORDS("kvcache", "kv_cache", "k_cache", "copy_blocks", "swap_blocks",
                                  "kv_indices", "store_kv", "transfer_kv", "slot_mapping",
                                  "block_table", "k_set_rows") },
    [CATEGORY_CONVOLUTION] = { "convolution",
                               WORDS("conv1d", "conv2d", "conv3d", "conv_", "ssm_conv", "convol",
                                     "depthwise", "winograd", "fprop", "dgrad", "wgrad",
                                     "implicit_gemm", "scudnn", "hcudnn", "16cudnn", "884cudnn",
                                     "688cudnn", "im2col", "col2im") },
    [CATEGORY_GEMM] = { "gemm", WORDS("gemm", "gemv", "nvjet", "xmma", "matmul", "mul_mat",
                                      "cublas", "marlin", "machete", "scaled_mm", "triton_tem_",
                                      "triton_mm", "bmm_", "splitkreduce", "reducesplitk",
                                      "lora_shrink", "lora_expand", "bgmv", "sgmv") },
    [CATEGORY_ROTARY] = { "rotary", WORDS("rotary", "rope") },
    [CATEGORY_ACTIVATION] = { "activation", WORDS("silu", "gelu", "relu", "elu_", "glu", "swish",
                                                  "sigmoid", "tanh", "act_and_mul", "activation",
                                                  "softplus", "unary_gated", "threshold_kernel") },
    [CATEGORY_SAMPLING] = { "sampling",
                            WORDS("sampl", "topk", "top_k", "topp", "top_p", "min_p_", "argmax",
                                  "multinomial", "penalt", "gumbel", "_temperature_kernel",
                                  "logprob", "logit_bias", "bad_words", "bitmask", "rejection") },
    [CATEGORY_SOFTMAX] = { "softmax", WORDS("softmax", "soft_max") },
    [CATEGORY_EMBEDDING] = { "embedding", WORDS("embed", "indexselect", "index_select", "get_rows",
                                                "compute_grad_weight") },
    [CATEGORY_OPTIMIZER] = { "optimizer",
                             WORDS("optimizer", "adam", "sgd", "adagrad", "lambstage",
                                   "lambfunctor", "lionfunctor", "novograd", "opt_step") },
    [CATEGORY_QUANT] = { "quant", WORDS("quant", "to_fp8", "to_fp4", "per_token_cast", "cast_back",
                                        "convert_fp8") },
    [CATEGORY_REDUCTION] = { "reduction", WORDS("reduc", "scan", "cumsum", "sum_rows") },
    [CATEGORY_ELEMENTWISE] = { "elementwise",
                               WORDS("elementwise", "pointwise", "triton_for_",
                                     "multi_tensor_apply", "bin_bcast", "unary", "scale_f32",
                                     "fill", "dropout", "clamp", "arange") },
    [CATEGORY_COPY] = { "copy",
                        WORDS("copy", "cpy", "memset", "transpose", "concat", "permute", "gather",
                              "scatter", "nchwtonhwc", "nhwctonchw", "addpadding") },
    [CATEGORY_OTHER] = { "other", (const char *const[]){ NULL } },
};

/* Words that hold a keyword and mean something else. */
static const char *const *const misleading =
    WORDS("normal_", "renorm", "propert", "upsampl", "hadamard", "deep_gemm", "prefill_in");

/* Of a function's name. These do one thing for the sake of another, which they also name. */
static const struct {
    enum category category;
    const char *const *patterns;
} exceptions[] = {
    { CATEGORY_KV_CACHE, WORDS("*_and_cache", "*gather*_cache", "*appendpagedkv", "*kv_buffer") },
    { CATEGORY_ATTENTION, WORDS("_fwd_kernel$", "_fwd_kernel_stage", "_fwd_kernel_unified",
                                "_fwd_kernel_alibi", "get_num_kv_splits", "_bwd_kernel$") },
    { CATEGORY_COPY, WORDS("*concat_mla") },
    { CATEGORY_QUANT, WORDS("*marlin_repack", "*prepack_b") },
};

/*
 * Inductor names a kernel after every operator that its inputs came from, matrix products and
 * collectives too, but does those elsewhere. Only these can be the work of such a kernel.
 */
static const struct {
    enum category category;
    const char *const *patterns;
} fusions[] = {
    { CATEGORY_NORM, WORDS("*_norm", "*_mean*_rsqrt", "*_rsqrt*_var_mean") },
    { CATEGORY_SOFTMAX, WORDS("*_softmax") },
    { CATEGORY_ROTARY, WORDS("*_rotary", "*_rope", "*_cat*_cos*_sin") },
    { CATEGORY_ACTIVATION, WORDS("*_silu", "*_gelu", "*_relu", "*_sigmoid", "*_tanh") },
    { CATEGORY_QUANT, WORDS("*quant", "*_abs*_clamp*_max") },
    { CATEGORY_EMBEDDING, WORDS("triton_poi*_embedding") },
    { CATEGORY_ELEMENTWISE, WORDS("triton_poi") },
    { CATEGORY_REDUCTION, WORDS("triton_") },
};

#define FLASH_ATTENTION "FlashAttention"
#define XLA_LOOPS "loop_*fusion", "input_*fusion", "wrapped_"

/* Of the whole name, in which a library's kernel may be an argument of CUTLASS's launcher. */
static const struct {
    const char *name;
    const char *const *patterns;
} libraries[] = {
    { "vllm", WORDS("vllm") },
    { "flashinfer", WORDS("flashinfer") },
    { FLASH_ATTENTION, WORDS("flash::", "flash_fwd", "flash_bwd", "pytorch_flash",
                             "cutlass::device_kernel<flash::", "kernel_cutlass*flash_attn") },
    { "cuDNN", WORDS("cudnn", "*_cudnn", "*scudnn", "implicit_convolve", "*xmma_fprop",
                     "*xmma_dgrad", "*xmma_wgrad", "nchwToNhwcKernel", "nhwcToNchwKernel") },
    { "DeepGEMM", WORDS("deep_gemm::") },
    { "DeepEP", WORDS("deep_ep::", "dpsk::ep::") },
    { "Triton", WORDS("triton_") },
    { "XLA", WORDS(XLA_LOOPS, "gemm_fusion", "fusion$", "fusion_#$", "xla") },
    { "cutlass", WORDS("cutlass") },
    { "thrust", WORDS("thrust") },
    { "sglang", WORDS("sglang") },
    { "c10", WORDS("c10") },
    { "at::native", WORDS("at::") },
    { "cub", WORDS("cub::", "at_cuda_detail::cub::") },
    { "trtllm", WORDS("tensorrt_llm", "trtllm") },
    { "nccl", WORDS("nccl") },
    { "cuBLAS", WORDS("cublas", "gemm", "gemv", "nvjet", "maxwell_", "pascal_", "volta_", "turing_",
                      "ampere_", "ada_", "hopper_", "blackwell_", "sm#_") },
};

/* Every keyword has at least three characters. */
static size_t hash_start(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    return (bytes[0] * 961u + bytes[1] * 31u + bytes[2]) % START_HASHES;
}

static enum category by_keywords(const char *lower)
{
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

static enum category by_function(const char *function)
{
    if (pattern_match_any(WORDS("triton_poi_", "triton_red_", "triton_per_"), function, NULL))
        for (size_t i = 0; i < COUNT_OF(fusions); i++)
            if (pattern_match_any(fusions[i].patterns, function, NULL))
                return fusions[i].category;
    for (size_t i = 0; i < COUNT_OF(exceptions); i++)
        if (pattern_match_any(exceptions[i].patterns, function, NULL))
            return exceptions[i].category;
    enum category category = by_keywords(function);
    bool is_loop =
        category == CATEGORY_OTHER && pattern_match_any(WORDS(XLA_LOOPS), function, NULL);
    return is_loop ? CATEGORY_ELEMENTWISE : category;
}

enum category category_guess(const char *name)
{
    char lower[SEARCHED_BYTES];
    string_copy(lower, sizeof(lower), name);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    for (const char *const *word = misleading; *word; word++)
        for (char *at = lower; (at = strstr(at, *word));)
            memset(at, ' ', strlen(*word));

    /* Template arguments count only if the function's own name says little. */
    char *arguments = strchr(lower, '<');
    if (arguments)
        *arguments = '\0';
    enum category category = by_function(lower);
    if (!arguments || category < CATEGORY_REDUCTION)
        return category;
    *arguments = '<';
    return by_keywords(lower);
}

const char *category_name(enum category category)
{
    return categories[category].name;
}

const char *library_guess(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (pattern_match_any(libraries[i].patterns, name, NULL))
            return libraries[i].name;
    return NULL;
}

const char *library_label(const char *library)
{
    return library && strcmp(library, FLASH_ATTENTION) == 0 ? "flash" : library;
}
