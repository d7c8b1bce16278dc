/* probes.h: the workload's own instruments, merged over processes. Start from { 0 }. */
#ifndef ANALYSIS_PROBES_H
#define ANALYSIS_PROBES_H

#include "analysis/units.h"
#include "store/store.h"

/* An instrument, or one frame of a profile. NaN stands for unknown, and for what its type lacks. */
struct probe {
    char *label; /* name{tag=value}/frame, without the tags of the process. */
    enum metric_type type;
    bool is_time;      /* Its name ends in _nanoseconds or _ns. */
    long double value; /* The total; for a gauge, the mean over the processes. */
    double count;      /* Observations or samples. */
    double gauges;     /* How many readings `value` is the mean of. */
    struct histogram histogram;
};

struct probes {
    struct list ranked; /* Times first, the largest leading; the rest by label. */
    struct table by_label;
};

/* Returns 0 or -ENOMEM; clear them either way. */
int probes_find(const struct store *store, struct probes *probes);
void probes_clear(struct probes *probes);

double probe_mean(const struct probe *probe);
/* The bound of the bin that holds this share, but no more than the maximum. */
double probe_quantile(const struct probe *probe, double share);
double probe_max(const struct probe *probe);
/* What runs are compared by: the mean if it has one, else the value. NaN for NULL. */
double probe_level(const struct probe *probe);
/* In the probe's unit. */
struct figure probe_figure(const struct probe *probe, double value);

#endif
