/* In each table the first row that fits counts. base/pattern.h explains the patterns. */
#include "sources/console/signs.h"

#include "base/macros.h"
#include "store/error_forms.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Any error without a level has one of these in it, so that most lines need no more work. */
static const char *const *const alarms['z' - 'a' + 1] = {
    ['a' - 'a'] = WORDS("abort", "assert"),
    ['c' - 'a'] = WORDS("cancel", "can't", "cannot", "corrupt", "could not", "couldn't", "crash",
                        "core dump"),
    ['d' - 'a'] = WORDS("dead", "detected", "died", "denied"),
    ['e' - 'a'] = WORDS("error", "except", "exit"),
    ['f' - 'a'] = WORDS("fail", "fatal", "found"),
    ['i' - 'a'] = WORDS("illegal", "invalid"),
    ['k' - 'a'] = WORDS("kill"),
    ['m' - 'a'] = WORDS("memory limit", "malloc", "mpi_err"),
    ['n' - 'a'] = WORDS("no such", "no module", "not enough"),
    ['o' - 'a'] = WORDS("of memory"),
    ['p' - 'a'] = WORDS("panic"),
    ['r' - 'a'] = WORDS("refused", "received at", "received by"),
    ['s' - 'a'] = WORDS("signal", "segmentation"),
    ['t' - 'a'] = WORDS("terminat", "timeout"),
    ['u' - 'a'] = WORDS("unable"),
    ['w' - 'a'] = WORDS("warn", "what()"),
};

/* Beside the forms of store/error_forms.c. */
static const char *const *const complaints =
    WORDS("error:", "fatal:", "panic:", "*: error:", "*: fatal:", "*: panic:", "*: fatal error",
          "what():", "Exception in thread", "Failed to ", "*: command not found",
          "*can't open file", "*: No such file or directory", "*: Permission denied",
          "%w: No module named ", "ssh: ", "Host key verification failed",
          /* llama.cpp and other C programs start with the function's name. */
          "%w: error ", "%w: failed to ", "%w: unable to ", "%w: invalid ", "%w: couldn't ",
          "%w: could not ", "%w: cannot ", "Unable to ", "%w: *, failed to ", "srv%s%w: failed to ",
          "error while ", "*out of memory", "*NCCL error", "*NCCL failure", "*NCCL WARN ");

/* A model's text may speak of any error. */
static const char *const *const quotations =
    WORDS("Prompt:", "Generated text:", "Output:", "Response:", "Completion:", "Question:",
          "Answer:", "User:", "Assistant:");

static const struct {
    enum sign sign;
    const char *const *patterns;
} signs[] = {
    /* Bars are drawn once more at the end, and our own requests go on in a hang. */
    { SIGN_NONE, WORDS("wandb:", "*NCCL INFO", "*%%|", "*it/s", "*s/it", "*\"GET /", "*: GET /") },
    { SIGN_READY, WORDS("*Application startup complete", "*server is listening on",
                        "*fired up and ready", "*Started GRPCInferenceService") },
    { SIGN_RECOVERY,
      WORDS("*retrying", "*will retry", "*trying again", "*falling back", "*ignoring this",
            "*skipping*batch", "*skipping*sample", "continuing", "*, continuing", "*halving",
            "trying batch", "using batch", "reducing batch", "*, reducing ", "*, trying ",
            "restarting", "*, restarting", "*, skipped", "*, skipping") },
    { SIGN_NONE, WORDS("*throughput: 0.0 tokens/s*throughput: 0.0 ", "*shut*down", "*clean*up",
                       "*stopp", "*closing", "*Finished server", "*destroy", "*leaked", "*0x",
                       "*broadcast block", "*traceback", "*stack", "*dump", "*debug") },
    { SIGN_PROGRESS, WORDS("*step #", "*step: #", "*step=#", "*epoch #", "*epoch: #", "*epoch=#",
                           "*iter #", "*iteration%s#", "*loss #", "*loss: #", "*loss=#",
                           "*loss': #", "*loss\": #", "*step\": #", "*POST /* 200", "Decode batch",
                           "*generation throughput", "*tokens per second") },
};

bool text_sounds_alarmed(const char *text)
{
    for (; *text; text++) {
        unsigned letter = (unsigned)(*text | 0x20) - 'a';
        if (letter >= COUNT_OF(alarms))
            continue;
        for (const char *const *word = alarms[letter]; word && *word; word++)
            if ((text[1] | 0x20) == (*word)[1] && strncasecmp(text, *word, strlen(*word)) == 0)
                return true;
    }
    return false;
}

bool text_is_native_frame(const char *text)
{
    return pattern_match_any(WORDS("frame %##", "%##%s0x", "#%s0x", "[%s#] "), text, NULL);
}

/* vLLM logs this on SIGINT and SIGTERM, and not when its engine dies. */
bool line_announces_stop(const struct line *line)
{
    return pattern_match("[shutdown] API server: shutdown triggered$", line->text, NULL);
}

bool line_starts_error(const struct line *line)
{
    const char *text = line->text, *unindented = text + strspn(text, " \t");
    if (line->level)
        return line->level == LINE_ERROR && text == unindented;
    if (!text_sounds_alarmed(text) || text_is_native_frame(text))
        return false;
    if (text != unindented)
        return pattern_match("what():", unindented, NULL);
    if (line_names_exception(text))
        return strchr(text, ':');
    if (pattern_match_any(quotations, text, NULL))
        return false;
    if (error_form_of(text, TRAIT_UNMISTAKABLE, NULL))
        return true;
    return !pattern_match("*warning", text, NULL) &&
           (pattern_match_any(complaints, text, NULL) || error_class_of(text) == CLASS_CUDA_ERROR);
}

/* The advice below an exception is in sentences, and its tables have rules. */
static bool is_like_advice(const char *text)
{
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    return !isalpha((unsigned char)text[0]) || text[length - 1] == ':' ||
           (text[length - 1] == '.' && !strstr(text, ".."));
}

enum sign line_sign(const struct line *line)
{
    const char *text = line->text;
    if (!text[0] || text[0] == ' ' || text[0] == '\t')
        return SIGN_NONE;
    enum sign sign = line->header ? SIGN_LOGGED : SIGN_PLAIN;
    for (size_t i = 0; i < COUNT_OF(signs) && (sign == SIGN_LOGGED || sign == SIGN_PLAIN); i++)
        if (pattern_match_any(signs[i].patterns, text, NULL))
            sign = signs[i].sign;
    if (sign == SIGN_READY || sign == SIGN_RECOVERY)
        return sign;
    if (line->level >= LINE_WARNING || text_sounds_alarmed(text) ||
        (sign == SIGN_PLAIN && is_like_advice(text)))
        return SIGN_NONE;
    return sign;
}
