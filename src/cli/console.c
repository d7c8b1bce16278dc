#include "cli/console.h"

#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FILE_WIDTH 160

size_t console_width(void)
{
    const char *variable = getenv("COLUMNS");
    uint64_t columns = 0;
    if (variable && string_to_u64(variable, UINT16_MAX, &columns) == 0 && columns)
        return columns;
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : FILE_WIDTH;
}

bool console_write(struct text *text)
{
    int err = text->failed ? -ENOMEM : file_write_all(STDOUT_FILENO, text->data, text->length);
    if (err)
        log_message("cannot write the output: %s", strerror(-err));
    text_clear(text);
    return !err;
}
