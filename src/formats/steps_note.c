#include "formats/steps_note.h"

#include "analysis/coverage.h"
#include "analysis/units.h"
#include "formats/columns.h"
#include "formats/json_writer.h"

#include <math.h>

#define CATEGORIES_SHOWN 6
#define MARKER_CHARACTERS 60
#define TELLING_LAG 0.03

static void add_figures(struct text *line, const struct summary *summary)
{
    const struct step_summary *steps = &summary->steps;
    text_add(line, as_count(steps->count).text);
    if (steps->source == STEPS_ENGINE)
        text_printf(line, " iterations of %s", summary->engine.name);
    if (!isnan(steps->mean_ns))
        text_printf(line, "%s of %s (median %s, p99 %s)", steps->source == STEPS_ENGINE ? "," : "",
                    as_time(steps->mean_ns).text, as_time(steps->median_ns).text,
                    as_time(steps->p99_ns).text);
    if (!isnan(steps->gpu_ns))
        text_printf(line, ", each with %s%s of GPU time in %s %s", summary_mark(summary),
                    as_time(steps->gpu_ns).text, as_count(steps->launches).text,
                    nearbyint(steps->launches) == 1 ? "launch" : "launches");
    text_add_char(line, '.');
    if (steps->warmup_ns > 0)
        text_printf(line, " Warm-up took %s.", as_time(steps->warmup_ns).text);
}

static const char *marker_label(const struct summary *summary)
{
    const struct row *kernel = rows_find(&summary->kernels, summary->steps.marker);
    return kernel ? row_label(kernel) : summary->steps.marker;
}

static void add_limits_of_iterations(struct text *line, const struct summary *summary)
{
    const struct step_summary *steps = &summary->steps;
    if (steps->uncounted_share >= TELLING_LAG && starts_midway(summary->store))
        text_printf(line,
                    "Its kernels show %s steps, so the server's own counts were late, and the "
                    "times per step and per token are about %s too high.",
                    as_count(steps->count * (1 + steps->uncounted_share)).text,
                    as_number(100 * steps->uncounted_share, 0, "%").text);
    if (steps->interruptions > 0)
        text_printf(text_next_sentence(line),
                    "The wall times leave out %s that held prompts, other work or a pause.",
                    as_count(steps->interruptions).text);
    if (!isnan(steps->gpu_ns) && summary->batches.processes > 1)
        text_printf(text_next_sentence(line),
                    "GPU time and launches are those of all %zu processes together.",
                    summary->batches.processes);
}

static void add_unit(struct text *line, const struct summary *summary)
{
    const struct step_summary *steps = &summary->steps;
    if (steps->source == STEPS_COUNTED)
        text_add(line, "This run was saved without steps. Their number is taken from the numbers "
                       "of calls, and their wall time is unknown.");
    if (steps->source == STEPS_ENGINE)
        add_limits_of_iterations(line, summary);
    if (!steps->marker)
        return;
    text_add(line, "A step ends with ");
    if (steps->markers > 1)
        text_printf(line, "the last of %s launches of ", as_count(steps->markers).text);
    text_printf(line, "the %s ", steps->marker_kind);
    text_add_shortened(line, marker_label(summary), MARKER_CHARACTERS);
    if (steps->repeats > 1)
        text_printf(line, ", and holds %s passes or layers", as_count(steps->repeats).text);
    text_add(line, "; --step chooses another.");
    if (steps->processes.count > 1)
        text_printf(line, " GPU time is that of one of %zu processes.", steps->processes.count);
    if (steps->interruptions > 0)
        text_printf(line, " Set apart %s %s more, which held other work or a pause, and took %s.",
                    steps->interruptions == 1 ? "is" : "are", as_count(steps->interruptions).text,
                    as_time(steps->interrupted_ns).text);
    if (steps->host_ran_ahead)
        text_add(line, " Their wall time is unknown: light mode times the host, which ran ahead "
                       "of the GPU.");
}

static void add_categories(struct text *line, const struct summary *summary)
{
    const struct summary *steady = summary->steady;
    double busy = summary->steps.host_ran_ahead ? NAN : summary_busy_share(steady);
    if (!isnan(busy))
        text_printf(line, "GPU busy %s%s; ", summary_mark(steady), as_percent(busy).text);
    for (size_t i = 0; i < MIN(CATEGORIES_SHOWN, steady->category_count); i++)
        text_printf(line, "%s%s %s%s", i ? ", " : "", steady->categories[i].name,
                    summary_mark(steady),
                    as_time(steady->categories[i].ns / summary->steps.all_steps).text);
}

static void end(struct text *out, size_t width, const char *lead, struct text *line)
{
    if (line->length)
        paragraph_add(out, width, lead, text_string(line));
    text_clear(line);
}

void steps_note_write(struct text *out, size_t width, const struct summary *summary, bool brief)
{
    struct text line = { 0 };
    if (summary->steps.source == STEPS_NONE) {
        if (!brief && summary->calls > 0)
            text_add(out, "No steps were found.\n");
        return;
    }
    add_figures(&line, summary);
    end(out, width, "Steps: ", &line);
    if (brief)
        return;
    add_unit(&line, summary);
    end(out, width, "       ", &line);
    if (summary->steady)
        add_categories(&line, summary);
    end(out, width, "In a step: ", &line);
}

void steps_json_put(struct text *out, const struct summary *summary)
{
    const struct step_summary *steps = &summary->steps;
    if (steps->source == STEPS_NONE) {
        json_put_null(out, "steps");
        return;
    }
    json_open(out, "steps", '{');
    json_put_string(out, "source", steps_source_name(steps->source));
    json_put_number(out, "count", steps->count);
    json_put_whole(out, "mean_ns", steps->mean_ns);
    json_put_whole(out, "median_ns", steps->median_ns);
    json_put_whole(out, "p99_ns", steps->p99_ns);
    json_put_whole(out, "gpu_ns", steps->gpu_ns);
    json_put_number(out, "launches", round(steps->launches * 100) / 100);
    json_put_number(out, "busy_share",
                    summary->steady && !steps->host_ran_ahead ? summary_busy_share(summary->steady)
                                                              : NAN);
    json_put_whole(out, "warmup_ns", steps->warmup_ns);
    json_put_number(out, "interruptions", steps->interruptions);
    json_put_number(out, "interrupted_ns",
                    isnan(steps->interruptions) ? NAN : steps->interrupted_ns);
    json_put_string(out, "marker", steps->marker);
    json_put_string(out, "marker_kind", steps->marker_kind);
    json_put_number(out, "markers", steps->markers);
    json_put_number(out, "repeats", steps->repeats);
    json_close(out, '}');
}
