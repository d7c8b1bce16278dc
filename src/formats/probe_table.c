#include "formats/probe_table.h"

#include "formats/columns.h"

void probe_table_add(struct text *out, size_t width, const struct probe *probe)
{
    struct text max = { 0 };
    text_printf(&max, "%s%s", probe->histogram.extremes_bounded ? "≤" : "",
                probe_figure(probe, probe_max(probe)).text);
    column_add(out, 9, probe_figure(probe, (double)probe->value).text);
    column_add(out, 6, as_count(probe->count).text);
    column_add(out, 8, probe_figure(probe, probe_mean(probe)).text);
    column_add(out, 8, probe_figure(probe, probe_quantile(probe, 0.95)).text);
    column_add(out, 9, text_string(&max));
    column_end(out, width, probe->label);
    text_clear(&max);
}
