/* prometheus_labels.h: names and labels as Prometheus's text format allows them. */
#ifndef FORMATS_PROMETHEUS_LABELS_H
#define FORMATS_PROMETHEUS_LABELS_H

#include "store/tags.h"

void prometheus_add_name(struct text *out, const char *name);
/* Adds `key="value"` to a list of labels, unless the value is NULL or empty. */
void prometheus_add_label(struct text *labels, const char *key, const char *value);
/*
 * Adds the tags, and the context without `instance.id`. `reserved` ends in NULL, and names the
 * labels that the caller will add.
 */
void prometheus_add_tags(struct text *labels, const struct tags *tags, const struct tags *context,
                         const char *const *reserved);

#endif
