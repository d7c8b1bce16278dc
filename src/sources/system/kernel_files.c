#include "sources/system/kernel_files.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool kernel_file_text(const char *folder, const char *name, char *text, size_t size)
{
    char path[PATH_MAX];
    text[0] = '\0';
    if (snprintf(path, sizeof(path), "%s/%s", folder, name) >= (int)sizeof(path))
        return false;
    ssize_t length = file_read_start(path, text, size);
    if (length > 0 && text[length - 1] == '\n')
        text[length - 1] = '\0';
    return length > 0;
}

static bool parse_number(const char *text, uint64_t *out)
{
    text += strspn(text, " \t");
    if (!isdigit((unsigned char)*text))
        return false;
    *out = strtoull(text, NULL, 10);
    return true;
}

bool kernel_file_number(const char *folder, const char *name, uint64_t *out)
{
    char text[64];
    return kernel_file_text(folder, name, text, sizeof(text)) && parse_number(text, out);
}

bool kernel_text_field(const char *text, const char *key, uint64_t *out)
{
    for (const char *found = text; (found = strstr(found, key)); found++)
        if (found == text || found[-1] == '\n')
            return parse_number(found + strlen(key), out);
    return false;
}

bool kernel_file_field(const char *folder, const char *name, const char *key, uint64_t *out)
{
    char text[8192];
    return kernel_file_text(folder, name, text, sizeof(text)) && kernel_text_field(text, key, out);
}

uint64_t total_rise(uint64_t *last, uint64_t now)
{
    uint64_t rise = now >= *last ? now - *last : now;
    *last = now;
    return rise;
}

uint64_t older_total_rise(struct older_total *total, uint64_t now)
{
    uint64_t rise = total_rise(&total->last, now);
    bool was_known = total->known;
    total->known = true;
    return was_known ? rise : 0;
}
