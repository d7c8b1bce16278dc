#include "analysis/server_lines.h"

#include "analysis/stack_parts.h"
#include "analysis/units.h"

#define LINES_NAMED 3
#define LEAST_SHARE 0.05
/* Steps with more idle time than the verdict knows of had long stalls, as when they compiled. */
#define STALLS_FACTOR 1.5

/* As in vLLM 0.26 and 0.35, and SGLang 0.5.17 and 1.0.1. Their waits for requests are elsewhere. */
#define STEP_FUNCTIONS                                                                             \
    WORDS("_process_engine_step", "execute_model", "sample_tokens", "run_batch",                   \
          "process_batch_result")
/* vLLM runs steps while it starts, too. */
#define START_FUNCTIONS WORDS("compile_or_warm_up_model", "determine_available_memory")

static bool passes_through(const struct stack *stack, const char *const *functions)
{
    for (; *functions; functions++)
        for (const struct stack *frame = stack; frame; frame = frame->caller)
            if (frame->function && frame_is_named(frame, *functions))
                return true;
    return false;
}

static bool is_idle_in_step(const struct stack_time *time, const void *pid)
{
    return time->kind == STACK_IDLE && tags_has(time->process, TAG_PID, pid) &&
           passes_through(time->stack, STEP_FUNCTIONS) &&
           !passes_through(time->stack, START_FUNCTIONS);
}

void name_step_lines(const struct summary *summary, const struct serving *serving,
                     struct text *evidence)
{
    struct lines lines;
    evidence->failed |=
        lines_find_among(summary->store, is_idle_in_step, serving->thread.pid, &lines) < 0;
    const struct line_list *idle = &lines.of[STACK_IDLE];
    if (idle->ns > STALLS_FACTOR * (serving->ns - serving->busy_ns)) {
        lines_clear(&lines);
        return;
    }
    size_t named = 0;
    for (; named < MIN(LINES_NAMED, idle->ranked.count); named++) {
        const struct line *line = idle->ranked.items[named];
        if (line->count < FEWEST_IDLE_SAMPLES || !(line->ns / idle->ns >= LEAST_SHARE))
            break;
        text_printf(evidence, "%s%s %s ", named ? "; " : " Of the GPU's idle time within steps, ",
                    as_number(100 * line->ns / idle->ns, 0, "%").text, named ? "at" : "falls at");
        frame_describe(line->frame, evidence);
    }
    if (named)
        text_add_char(evidence, '.');
    else if (idle->count >= FEWEST_IDLE_SAMPLES / LEAST_SHARE)
        text_add(evidence, " Its time is spread over many lines.");
    lines_clear(&lines);
}
