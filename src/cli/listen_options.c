#include "cli/listen_options.h"

bool listen_options_read(const struct option_value *host, const struct option_value *port,
                         struct settings *settings)
{
    uint64_t number = DEFAULT_LISTEN_PORT;
    if (!option_to_u64(port, 0, UINT16_MAX, &number))
        return false;
    settings->listen_host = host->text ? host->text : DEFAULT_LISTEN_HOST;
    settings->listen_port = (uint16_t)number;
    settings->listen_port_named = port->text != NULL;
    return true;
}
