/* process_resource.h: the `process` resources of the command and its descendants. */
#ifndef SOURCES_PROCESS_RESOURCE_H
#define SOURCES_PROCESS_RESOURCE_H

#include "store/store.h"

#include <sys/types.h>

/* NULL without memory. */
struct resource *process_resource_see(struct store *store, pid_t pid, pid_t root);
/*
 * Both take NUL-separated words, and redact them. The command line is the first one given, while
 * the title follows the process.
 */
void process_resource_set_command(struct resource *process, const char *words, size_t size);
void process_resource_set_title(struct resource *process, const char *words, size_t size);

/* The command that the user gave, which need not use CUDA itself. */
void process_resource_sample_root(struct store *store, pid_t root, char *const *command);

#endif
