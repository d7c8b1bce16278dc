/* kernel_files.h: reads the small files of /proc and /sys. Each returns false for "unknown". */
#ifndef SOURCES_SYSTEM_KERNEL_FILES_H
#define SOURCES_SYSTEM_KERNEL_FILES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Without its last newline. */
bool kernel_file_text(const char *folder, const char *name, char *text, size_t size);
/* The number that the file starts with. */
bool kernel_file_number(const char *folder, const char *name, uint64_t *out);
/* The number on the line that starts with the key. */
bool kernel_text_field(const char *text, const char *key, uint64_t *out);
bool kernel_file_field(const char *folder, const char *name, const char *key, uint64_t *out);

/* How far a total has risen since *last, which it updates. One that fell has started anew. */
uint64_t total_rise(uint64_t *last, uint64_t now);

/* A total that is older than the run, so that its first reading is no rise. Start from { 0 }. */
struct older_total {
    uint64_t last;
    bool known;
};

uint64_t older_total_rise(struct older_total *total, uint64_t now);

#endif
