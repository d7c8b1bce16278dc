#include "analysis/ranks.h"

#include "analysis/coverage.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static double total_of(const struct series *series)
{
    double ns = 0;
    for (size_t i = 0; series && i < series->profile.frames.count; i++)
        ns += (double)((const struct frame *)series->profile.frames.items[i])->value;
    return ns;
}

static double collectives_of(const struct series *series, const struct rows *kernels)
{
    double ns = 0;
    for (size_t i = 0; i < series->profile.frames.count; i++) {
        const struct frame *frame = series->profile.frames.items[i];
        const struct row *row = rows_find(kernels, frame->name);
        if (row && row->symbol.category == CATEGORY_COLLECTIVE)
            ns += (double)frame->value;
    }
    return ns;
}

static bool may_hold_collectives(const struct frame *graph)
{
    for (size_t i = 0; graph->contents && i < graph->contents->frames.count; i++) {
        const char *name = ((const struct frame *)graph->contents->frames.items[i])->name;
        if (!strcmp(name, "[child]") || !strcmp(name, "unknown") || !strcmp(name, FRAME_OTHER) ||
            category_guess(name) == CATEGORY_COLLECTIVE)
            return true;
    }
    return !graph->contents;
}

static double collectives_in_graphs(const struct store *store, const struct series *graphs,
                                    const struct rows *kernels, double gpu_ns)
{
    /* Graphs that ran only a few times, as in a warm-up, change nothing. */
    const double negligible_ns = 0.02 * gpu_ns;
    double ns = 0, hidden_ns = 0;
    struct tags tags = { 0 };
    tags_set_all(&tags, &graphs->tags);
    for (size_t i = 0; i < graphs->profile.frames.count; i++) {
        const struct frame *graph = graphs->profile.frames.items[i];
        tags_set(&tags, TAG_GRAPH, graph->name);
        const struct series *inside =
            series_find(&store->metrics, M_cuda_graph_kernels_nanoseconds, &tags);
        if (inside && inside->number > 0)
            ns += collectives_of(inside, kernels) * graph_kernel_scale(store, inside);
        else if (graph->samples && may_hold_collectives(graph))
            hidden_ns += (double)graph->value * scale_of(store, graphs);
    }
    tags_clear(&tags);
    return hidden_ns > negligible_ns ? NAN : ns;
}

static struct rank measure(const struct store *store, const struct series *eager,
                           const struct rows *kernels)
{
    const struct series *graphs = sibling_of(store, eager, M_cuda_graphs_nanoseconds);
    double scale = scale_of(store, eager);
    struct rank rank = {
        .pid = tags_get(&eager->tags, TAG_PID),
        .rank = tags_get(&eager->tags, "process.rank"),
        .gpu_ns = (total_of(eager) + total_of(graphs)) * scale,
        .collective_ns = collectives_of(eager, kernels) * scale,
        .wait_ns = total_of(sibling_of(store, eager, M_cuda_sync_nanoseconds)) * scale,
    };
    if (graphs)
        rank.collective_ns += collectives_in_graphs(store, graphs, kernels, rank.gpu_ns);
    return rank;
}

static int compare_ranks(const void *left, const void *right)
{
    const struct rank *a = left, *b = right;
    int order = strverscmp(a->rank ? a->rank : "", b->rank ? b->rank : "");
    return order ? order : strverscmp(a->pid, b->pid);
}

int ranks_find(const struct store *store, const struct rows *kernels, struct list *ranks)
{
    for (size_t i = 0; i < store->metrics.all.count; i++) {
        const struct series *series = store->metrics.all.items[i];
        if (!series_is(series, M_cuda_kernels_nanoseconds))
            continue;
        struct rank measured = measure(store, series, kernels);
        if (!measured.pid || measured.gpu_ns == 0)
            continue;
        struct rank *rank = malloc(sizeof(*rank));
        if (!rank || list_add(ranks, rank) < 0) {
            free(rank);
            return -ENOMEM;
        }
        *rank = measured;
    }
    list_sort(ranks, compare_ranks);
    return 0;
}
