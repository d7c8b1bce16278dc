#include "base/title.h"

#include "base/text.h"

#include <string.h>
#include <sys/prctl.h>

static char *area;
static size_t area_size;

void title_prepare(int argc, char **argv)
{
    area = argv[0];
    for (int i = 0; i < argc && argv[i] == area + area_size; i++) {
        char *copy = strdup(argv[i]);
        if (!copy)
            return;
        area_size += strlen(copy) + 1;
        argv[i] = copy;
    }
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
    memset(area, 0, area_size);
    string_copy(area, area_size, title.data);
    text_clear(&title);
}
