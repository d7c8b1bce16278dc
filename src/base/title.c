#include "base/title.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

static char *volatile moved_arguments; /* Volatile, so that leak checkers still find it. */
static char *area;
static size_t area_size;

void title_prepare(int argc, char **argv)
{
    size_t size = 0;
    int count = 0;
    for (; count < argc && argv[count] == argv[0] + size; count++)
        size += strlen(argv[count]) + 1;
    if (!size || !(moved_arguments = malloc(size)))
        return;
    area = argv[0];
    area_size = size;
    memcpy(moved_arguments, area, size);
    for (int i = 0; i < count; i++)
        argv[i] = moved_arguments + (argv[i] - area);
}

void title_set(const char *name, char *const *words)
{
    prctl(PR_SET_NAME, name);
    if (!area_size)
        return;
    struct text title = { 0 };
    text_add(&title, name);
    for (; words && *words; words++)
        text_printf(&title, " %s", *words);
    strncpy(area, text_string(&title), area_size - 1); /* It pads with NULs. */
    text_clear(&title);
}
