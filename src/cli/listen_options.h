/* listen_options.h: the options that place a run's endpoint. */
#ifndef CLI_LISTEN_OPTIONS_H
#define CLI_LISTEN_OPTIONS_H

#include "channel/settings.h"
#include "cli/options.h"

#define OPTION_LISTEN_HOST                                                                         \
    {                                                                                              \
        "--listen-host", NULL, "HOST", "GRAPHSIGNAL_LISTEN_HOST",                                  \
            "Address of the HTTP endpoint; default " DEFAULT_LISTEN_HOST                           \
    }
#define OPTION_LISTEN_PORT                                                                         \
    {                                                                                              \
        "--listen-port", NULL, "PORT", "GRAPHSIGNAL_LISTEN_PORT",                                  \
            "Its port, or 0 for any; default 18259 or the next free"                               \
    }

/* Says what is wrong and returns false. */
bool listen_options_read(const struct option_value *host, const struct option_value *port,
                         struct settings *settings);

#endif
