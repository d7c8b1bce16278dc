/* vLLM's flags were checked against 0.26 and 0.35, and SGLang's against 0.5.17 and 1.0.1. */
#include "engines/remedies.h"

#include "engines/command.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_REMEDIES 3
#define LONGEST_FLAG 64

#define VLLM_SPECULATES "--speculative-config -sc --spec-method --spec-model"
#define VLLM_CACHE_SIZE "--kv-cache-memory-bytes --kv-cache-memory"
#define VLLM_SPLITS "--tensor-parallel-size>1 -tp>1"
#define SGLANG_SPECULATES "--speculative-algorithm --speculative-algo"
#define SGLANG_SPLITS "--tp-size>1 --tensor-parallel-size>1 --tp>1"
#define SMALL_CACHE_TYPE "--kv-cache-dtype!auto"
#define QUANTIZES "--quantization -q"
#define COSTS_ACCURACY ", which costs some accuracy."

/*
 * A condition holds if one of its terms does. A term is a flag, alone or with a test of its value:
 * `=` and `!` for a text that it is or is not, and `>` for a number that it is above.
 */
static const struct remedy {
    const char *engine;
    enum trouble trouble;
    const char *sentence;
    const char *only_if;
    const char *unless;
} remedies[] = {
    { "vllm", TROUBLE_STEP_THREAD, "Remove --enforce-eager, so that it uses CUDA graphs.",
      .only_if = "--enforce-eager" },
    { "vllm", TROUBLE_STEP_THREAD,
      "Remove --no-async-scheduling, so that it prepares a step during the one before.",
      .only_if = "--no-async-scheduling" },
    { "vllm", TROUBLE_FRONT_END, "Start more API servers with --api-server-count.",
      .unless = "--api-server-count -asc" },
    { "vllm", TROUBLE_FRONT_END, "Raise --api-server-count.",
      .only_if = "--api-server-count -asc" },
    { "vllm", TROUBLE_FRONT_END,
      "If clients stream, send several tokens at a time with --stream-interval.",
      .unless = "--stream-interval>1" },
    { "vllm", TROUBLE_QUEUE, "Raise --max-num-seqs.", .only_if = "--max-num-seqs" },
    { "vllm", TROUBLE_BANDWIDTH,
      "If its weights have 16 bits, halve them with --quantization fp8_per_tensor" COSTS_ACCURACY,
      .unless = QUANTIZES },
    { "vllm", TROUBLE_BANDWIDTH,
      "Speculative decoding (--speculative-config) gets more tokens from each reading of the "
      "weights.",
      .unless = VLLM_SPECULATES },
    { "vllm", TROUBLE_ARITHMETIC,
      "Remove --no-enable-prefix-caching if prompts have the same beginnings.",
      .only_if = "--no-enable-prefix-caching" },
    { "vllm", TROUBLE_UNUSED_FP8,
      "If its weights have 16 bits, compute in 8 with --quantization fp8_per_tensor" COSTS_ACCURACY,
      .unless = QUANTIZES },
    { "vllm", TROUBLE_CACHE, "Raise or remove --num-gpu-blocks-override.",
      .only_if = "--num-gpu-blocks-override" },
    { "vllm", TROUBLE_CACHE, "Raise --kv-cache-memory-bytes.", .only_if = VLLM_CACHE_SIZE,
      .unless = "--num-gpu-blocks-override" },
    { "vllm", TROUBLE_CACHE, "Raise --gpu-memory-utilization, if the GPU has memory left.",
      .unless = VLLM_CACHE_SIZE " --num-gpu-blocks-override --gpu-memory-utilization>0.94" },
    { "vllm", TROUBLE_CACHE, "--kv-cache-dtype fp8 fits twice the tokens" COSTS_ACCURACY,
      .unless = SMALL_CACHE_TYPE },
    { "vllm", TROUBLE_COMMUNICATION,
      "Remove --disable-custom-all-reduce if the GPUs are in one host.",
      .only_if = "--disable-custom-all-reduce", .unless = "--nnodes>1 -n>1" },
    { "vllm", TROUBLE_COMMUNICATION,
      "Lower --tensor-parallel-size, and use the other GPUs for --data-parallel-size if the model "
      "fits, else for --pipeline-parallel-size.",
      .only_if = VLLM_SPLITS },

    { "sglang", TROUBLE_STEP_THREAD, "Remove --disable-cuda-graph.",
      .only_if = "--disable-cuda-graph" },
    { "sglang", TROUBLE_STEP_THREAD, "Remove --disable-decode-cuda-graph.",
      .only_if = "--disable-decode-cuda-graph" },
    { "sglang", TROUBLE_STEP_THREAD, "Remove --cuda-graph-backend-decode disabled.",
      .only_if = "--cuda-graph-backend-decode=disabled" },
    { "sglang", TROUBLE_STEP_THREAD,
      "Remove --disable-overlap-schedule, so that it prepares a step during the one before.",
      .only_if = "--disable-overlap-schedule" },
    { "sglang", TROUBLE_FRONT_END,
      "Raise --tokenizer-worker-num, or --detokenizer-worker-num if that process is the "
      "detokenizer.",
      .unless = "--skip-tokenizer-init" },
    { "sglang", TROUBLE_FRONT_END,
      "If clients stream, send several tokens at a time with --stream-interval.",
      .unless = "--stream-interval>1" },
    { "sglang", TROUBLE_QUEUE, "Raise --max-running-requests.",
      .only_if = "--max-running-requests" },
    { "sglang", TROUBLE_BANDWIDTH,
      "If its weights have 16 bits, halve them with --quantization fp8" COSTS_ACCURACY,
      .unless = QUANTIZES },
    { "sglang", TROUBLE_BANDWIDTH,
      "Speculative decoding (--speculative-algorithm) gets more tokens from each reading of the "
      "weights.",
      .unless = SGLANG_SPECULATES },
    { "sglang", TROUBLE_ARITHMETIC,
      "Remove --disable-radix-cache if prompts have the same beginnings.",
      .only_if = "--disable-radix-cache" },
    { "sglang", TROUBLE_UNUSED_FP8,
      "If its weights have 16 bits, compute in 8 with --quantization fp8" COSTS_ACCURACY,
      .unless = QUANTIZES },
    { "sglang", TROUBLE_CACHE, "Raise or remove --max-total-tokens.",
      .only_if = "--max-total-tokens" },
    { "sglang", TROUBLE_CACHE, "Raise --mem-fraction-static, if the GPU has memory left.",
      .unless = "--max-total-tokens --mem-fraction-static>0.92" },
    { "sglang", TROUBLE_CACHE, "--kv-cache-dtype fp8_e4m3 fits twice the tokens" COSTS_ACCURACY,
      .unless = SMALL_CACHE_TYPE },
    { "sglang", TROUBLE_COMMUNICATION,
      "Remove --disable-custom-all-reduce if the GPUs are in one host.",
      .only_if = "--disable-custom-all-reduce", .unless = "--nnodes>1" },
    { "sglang", TROUBLE_COMMUNICATION,
      "Lower --tp-size, and use the other GPUs for --dp-size if the model fits, else for "
      "--pp-size.",
      .only_if = SGLANG_SPLITS },

    { "trtllm", TROUBLE_QUEUE, "Raise --max_batch_size.", .only_if = "--max-batch-size" },
    { "trtllm", TROUBLE_CACHE, "Raise --kv_cache_free_gpu_memory_fraction.",
      .only_if = "--kv-cache-free-gpu-memory-fraction",
      .unless = "--kv-cache-free-gpu-memory-fraction>0.94" },

    { "llama-server", TROUBLE_QUEUE, "Raise --parallel.", .only_if = "--parallel" },
    { "llama-server", TROUBLE_QUEUE, "Raise -np.", .only_if = "-np" },
};

static bool term_holds(const char *term, size_t length, char *const *command)
{
    char flag[LONGEST_FLAG];
    string_copy(flag, MIN(sizeof(flag), length + 1), term);
    char *operand = flag + strcspn(flag, "=!>"), test = *operand;
    if (test)
        *operand++ = '\0';
    const char *value = engine_flag_value(command, flag);
    if (!value || !test)
        return value != NULL;
    if (test == '>')
        return strtod(value, NULL) > strtod(operand, NULL);
    return (strcmp(value, operand) == 0) == (test == '=');
}

static bool holds(const char *condition, char *const *command)
{
    for (size_t length; *condition; condition += length + (condition[length] == ' ')) {
        length = strcspn(condition, " ");
        if (term_holds(condition, length, command))
            return true;
    }
    return false;
}

static bool names_quantized_model(char *const *command)
{
    static const char *const marks[] = { "fp8", "fp4", "awq",  "gptq", "int4", "int8",
                                         "w4a", "w8a", "4bit", "8bit", "gguf", "gpt-oss" };
    for (; *command; command++)
        for (size_t i = 0; strchr(*command, '/') && i < COUNT_OF(marks); i++)
            if (strcasestr(*command, marks[i]))
                return true;
    return false;
}

static bool fits(const struct remedy *remedy, char *const *command)
{
    if (remedy->unless && !strcmp(remedy->unless, QUANTIZES) && names_quantized_model(command))
        return false;
    return (!remedy->only_if || holds(remedy->only_if, command)) &&
           !(remedy->unless && holds(remedy->unless, command));
}

size_t remedies_add(struct text *out, const struct engine_kind *kind, enum trouble trouble,
                    char *const *command)
{
    size_t added = 0, unsure = 0;
    for (const struct remedy *remedy = remedies; remedy < remedies + COUNT_OF(remedies); remedy++) {
        if (added == MOST_REMEDIES || remedy->trouble != trouble ||
            strcmp(remedy->engine, kind->name) != 0 || !fits(remedy, command))
            continue;
        text_add(text_next_sentence(out), remedy->sentence);
        added++;
        unsure += !remedy->only_if;
    }
    return unsure;
}

double engine_request_cap(const struct engine_kind *kind, char *const *command)
{
    for (const struct remedy *remedy = remedies; remedy < remedies + COUNT_OF(remedies); remedy++) {
        if (remedy->trouble != TROUBLE_QUEUE || strcmp(remedy->engine, kind->name) != 0)
            continue;
        const char *value = engine_flag_value(command, remedy->only_if);
        if (value)
            return strtod(value, NULL);
    }
    return NAN;
}

bool engine_works_in_stages(char *const *command)
{
    return holds("--pipeline-parallel-size>1 -pp>1 --pp-size>1 --kv-transfer-config "
                 "--disaggregation-mode!null",
                 command);
}
