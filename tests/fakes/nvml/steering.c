#include "steering.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define VARIABLE "FAKE_NVML"

/* Starts with a newline, so that every key follows one. */
static void read_settings(char *text, size_t size)
{
    const char *path = getenv(VARIABLE);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    ssize_t length = fd < 0 ? 0 : read(fd, text + 1, size - 2);
    text[0] = '\n';
    text[length > 0 ? length + 1 : 1] = '\0';
    if (fd >= 0)
        close(fd);
}

void setting_text(nvmlDevice_t device, const char *key, char value[SETTING_SIZE])
{
    char text[4096], start[128];
    const char *line = NULL;
    read_settings(text, sizeof(text));
    if (device) {
        snprintf(start, sizeof(start), "\n%u.%s=", device->card, key);
        line = strstr(text, start);
    }
    if (!line) {
        snprintf(start, sizeof(start), "\n%s=", key);
        line = strstr(text, start);
    }
    const char *found = line ? line + strlen(start) : "";
    snprintf(value, SETTING_SIZE, "%.*s", (int)strcspn(found, "\n"), found);
}

long long setting_number(nvmlDevice_t device, const char *key, long long fallback)
{
    char value[SETTING_SIZE];
    setting_text(device, key, value);
    return value[0] ? strtoll(value, NULL, 10) : fallback;
}

bool setting_next_pair(char **cursor, long long *first, long long *second)
{
    *first = strtoll(*cursor, cursor, 10);
    if (**cursor != ':')
        return false;
    *second = strtoll(*cursor + 1, cursor, 10);
    return true;
}

static void log_call(const char *function)
{
    const char *settings = getenv(VARIABLE);
    if (!settings)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s.calls", settings);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0) {
        dprintf(fd, "%s\n", function);
        close(fd);
    }
}

nvmlReturn_t call_enter(const char *function, nvmlDevice_t device)
{
    char key[96];
    log_call(function);
    snprintf(key, sizeof(key), "hang.%s", function);
    while (setting_number(device, key, 0))
        sleep_a_moment();
    snprintf(key, sizeof(key), "fail.%s", function);
    return setting_number(device, key, device ? setting_number(device, "fail.device", 0) : 0);
}

nvmlReturn_t call_enter_card(const char *function, nvmlDevice_t device)
{
    nvmlReturn_t result = call_enter(function, device);
    return result == NVML_SUCCESS && device->is_slice ? NVML_ERROR_NOT_SUPPORTED : result;
}

unsigned long long unix_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

void sleep_a_moment(void)
{
    usleep(20000);
}
