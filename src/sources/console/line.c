#include "sources/console/line.h"

#include "base/hash.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define PROGRAM_NAME_MAX 80

static bool contains_any(const char *text, const char *const *words)
{
    for (; *words; words++)
        if (strstr(text, *words))
            return true;
    return false;
}

/* These return what follows the match, or NULL. They accept NULL. */
static const char *after_any(const char *text, const char *const *words)
{
    for (; text && *words; words++)
        if (text[0] == (*words)[0] && string_starts_with(text, *words))
            return text + strlen(*words);
    return NULL;
}

/* In the shape, 9 is any digit. */
static const char *after_shape(const char *text, const char *shape)
{
    for (; text && *shape; text++, shape++)
        if (*shape == '9' ? !isdigit((unsigned char)*text) : *text != *shape)
            return NULL;
    return text;
}

static const char *after_bracket(const char *text)
{
    const char *end = text ? strchr(text, ']') : NULL;
    return end ? end + 1 : NULL;
}

static const char *skip(const char *text, char character)
{
    return text + (*text == character);
}

static void remove_colours(char *string)
{
    char *out = strchr(string, '\033');
    if (!out)
        return;
    for (const char *in = out; *in;) {
        if (in[0] == '\033' && in[1] == '[') {
            in += 2 + strspn(in + 2, DIGITS ";?");
            in += *in != '\0';
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

/* vLLM and Ray put "(name pid=12) " before each line, and PyTorch "[rank3]: ". */
static void read_speaker(struct line *line)
{
    const char *start = line->text, *end = *start == '(' ? strchr(start, ')') : NULL;
    if (end && memmem(start, (size_t)(end - start), " pid=", strlen(" pid=")))
        line->text = skip(end + 1, ' ');
    const char *digits = after_shape(line->text, "[rank");
    if (digits && after_shape(digits, "9") &&
        (end = after_shape(digits + strspn(digits, DIGITS), "]:"))) {
        line->rank = strtol(digits, NULL, 10);
        line->text = skip(end, ' ');
        line->speaker = (uint64_t)line->rank + 1;
        end = digits - strlen("[rank");
    } else {
        end = line->text;
    }
    line->speaker += hash_bytes(start, (size_t)(end - start));
}

/* "ERROR", "ERROR:" or "[ERROR]". It then moves the line's text behind that. */
static bool read_level(struct line *line)
{
    bool bracketed = line->text[0] == '[';
    const char *word = line->text + bracketed;
    const char *error = after_any(word, WORDS("ERROR", "CRITICAL", "FATAL"));
    const char *end = error ? error : after_any(word, WORDS("DEBUG", "INFO", "WARNING"));
    if (!end || (bracketed ? *end != ']' : isalnum((unsigned char)*end) || *end == '_'))
        return false;
    end = skip(end + bracketed, ':');
    const char *behind_place = after_bracket(after_shape(end, " 99-99 99:99:99"));
    line->text = behind_place ? skip(behind_place, ' ') : end + strspn(end, " ");
    line->starts_error = error != NULL;
    return true;
}

static bool read_tensorrt(struct line *line)
{
    /* Newer versions put the time first. */
    const char *dated = after_shape(line->text, "[99/99/9999-99:99:99] ");
    const char *level = after_shape(dated ? dated : line->text, "[TRT-LLM]");
    if (!level)
        return false;
    level = skip(level, ' ');
    const char *rank = after_bracket(after_shape(level, "[RANK"));
    const char *rest =
        after_any(rank ? skip(rank, ' ') : level, WORDS("[E]", "[ERROR]", "[FATAL]"));
    if ((line->starts_error = rest != NULL))
        line->text = skip(rest, ' ');
    return true;
}

static bool read_sglang(struct line *line)
{
    const char *rest = after_bracket(after_shape(line->text, "[9999-99-99 99:99:99"));
    if (!rest)
        return false;
    line->text = skip(rest, ' ');
    if (!read_level(line))
        line->starts_error =
            contains_any(line->text, WORDS(TRACEBACK_HEADER, "Scheduler hit an exception",
                                           "Dumping requests before crash"));
    return true;
}

static bool starts_with_complaint(const char *text)
{
    return strncasecmp(text, "error:", 6) == 0 || strncasecmp(text, "fatal:", 6) == 0 ||
           strncasecmp(text, "panic:", 6) == 0;
}

static bool is_bare_error(const char *text)
{
    size_t name = strcspn(text, ":");
    if (starts_with_complaint(text) ||
        (name && name <= PROGRAM_NAME_MAX && after_shape(text + name, ": ") &&
         starts_with_complaint(text + name + 2)))
        return true;
    /* The last two are how PyTorch's C++ logs an error. */
    if (after_any(text, WORDS(TRACEBACK_HEADER, "Fatal Python error", "terminate called")) ||
        after_shape(text, "[E999") || after_shape(text, "[E ProcessGroupNCCL"))
        return true;
    if (text_names_exception(text))
        return error_class_of(text) != CLASS_ENGINE;
    return !isspace((unsigned char)text[0]) &&
           contains_any(text, WORDS("CUDA error", "CUDA out of memory", "NCCL error")) &&
           !strcasestr(text, "warn");
}

struct line line_read(char *string)
{
    remove_colours(string);
    struct line line = { .rank = -1, .text = string };
    read_speaker(&line);
    if (!read_level(&line) && !read_tensorrt(&line) && !read_sglang(&line))
        line.starts_error = is_bare_error(line.text);
    return line;
}

bool text_names_exception(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '.')
        length++;
    if (text[length] && text[length] != ':')
        return false;
    const char *const *ending =
        WORDS("Error", "Exception", "Warning", "Interrupt", "Exit", "Fault", "Timeout");
    for (; *ending; ending++)
        if (length >= strlen(*ending) &&
            string_starts_with(text + length - strlen(*ending), *ending))
            return true;
    return false;
}

static bool says_gpu_is_out_of_memory(const char *text)
{
    for (const char *found = text; (found = strstr(found, "out of memory")); found++) {
        const char *start = memrchr(text, '\n', (size_t)(found - text));
        start = start ? start : text;
        for (const char *const *gpu = WORDS("CUDA", "cuda", "HIP", "hip"); *gpu; gpu++)
            if (memmem(start, (size_t)(found - start), *gpu, strlen(*gpu)))
                return true;
    }
    return false;
}

enum error_class error_class_of(const char *text)
{
    if (says_gpu_is_out_of_memory(text) ||
        contains_any(text,
                     WORDS("OutOfMemoryError", "CUDA_ERROR_OUT_OF_MEMORY",
                           "cudaErrorMemoryAllocation", "CUBLAS_STATUS_ALLOC_FAILED",
                           "hipErrorOutOfMemory", "No available memory for the cache blocks")))
        return CLASS_GPU_OOM;
    if (contains_any(text, WORDS("CUDA error", "CUDA runtime error", "cudaError", "CUDA_ERROR_",
                                 "HIP error", "hipError", "CUBLAS_STATUS_", "CUDNN_STATUS_",
                                 "Triton Error [CUDA]", "illegal memory access",
                                 "illegal instruction", "misaligned address",
                                 "unspecified launch failure", "device-side assert")))
        return CLASS_CUDA_ERROR;
    if (contains_any(text, WORDS("NCCL error", "RCCL", "ProcessGroupNCCL", "DistBackendError",
                                 "Watchdog caught collective operation timeout",
                                 "ncclInternalError", "ncclSystemError", "ncclUnhandledCudaError",
                                 "ncclRemoteError", "ncclInvalidUsage", "ncclInvalidArgument")))
        return CLASS_NCCL;
    return CLASS_ENGINE;
}

const char *error_class_name(enum error_class kind)
{
    static const char *const names[CLASS_COUNT] = { "gpu_oom", "cuda_error", "nccl", "engine" };
    return names[kind];
}
