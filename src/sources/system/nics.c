#include "sources/system/nics.h"

#include "base/clock.h"
#include "sources/system/kernel_files.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The second file is EFA's. InfiniBand counts its data in words of four bytes. */
static const struct {
    enum metric metric;
    unsigned unit;
    const char *file;
    const char *other_file;
    bool each_time;
} traffic[] = {
    { M_nic_transmit_bytes, 4, "port_xmit_data", "tx_bytes", true },
    { M_nic_receive_bytes, 4, "port_rcv_data", "rx_bytes", true },
    { M_nic_transmit_packets, 1, "port_xmit_packets", "tx_pkts", false },
    { M_nic_receive_packets, 1, "port_rcv_packets", "rx_pkts", false },
};

/* metrics.def lists these in a row, each named after its file. */
#define FIRST_TROUBLE M_nic_port_xmit_wait
#define FIRST_ETHERNET_TROUBLE M_nic_np_cnp_sent
#define LAST_TROUBLE M_nic_roce_adp_retrans

struct port {
    char folder[PATH_MAX];
    struct tags tags;
    struct older_total traffic[COUNT_OF(traffic)];
    struct older_total troubles[LAST_TROUBLE - FIRST_TROUBLE + 1];
};

static void free_port(struct port *port)
{
    tags_clear(&port->tags);
    free(port);
}

static void add_port(struct list *ports, char *folder)
{
    struct port *port = calloc(1, sizeof(*port));
    if (!port)
        return;
    string_copy(port->folder, sizeof(port->folder), folder);
    tags_set(&port->tags, "nic.port", basename(folder));
    *strrchr(folder, '/') = '\0';
    *strrchr(folder, '/') = '\0';
    tags_set(&port->tags, "nic.device", basename(folder));
    if (port->tags.failed || list_add(ports, port) < 0)
        free_port(port);
}

void nics_find(struct list *ports, const char *root)
{
    char pattern[PATH_MAX];
    glob_t found = { 0 };
    snprintf(pattern, sizeof(pattern), "%s/sys/class/infiniband/*/ports/*", root);
    if (glob(pattern, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            add_port(ports, found.gl_pathv[i]);
    globfree(&found);
}

static bool read_rise(const struct port *port, const char *file, struct older_total *reading,
                      uint64_t *rise)
{
    char standard[64], vendors[64];
    uint64_t total = 0;
    snprintf(standard, sizeof(standard), "counters/%s", file);
    snprintf(vendors, sizeof(vendors), "hw_counters/%s", file);
    if (!kernel_file_number(port->folder, standard, &total) &&
        !kernel_file_number(port->folder, vendors, &total))
        return false;
    *rise = older_total_rise(reading, total);
    return true;
}

static void sample_traffic(struct port *port, bool everything, struct store *store)
{
    for (size_t i = 0; i < COUNT_OF(traffic); i++) {
        uint64_t rise = 0;
        if (!everything && !traffic[i].each_time)
            continue;
        if (read_rise(port, traffic[i].file, &port->traffic[i], &rise))
            store_add(store, traffic[i].metric, &port->tags, rise * traffic[i].unit);
        else if (read_rise(port, traffic[i].other_file, &port->traffic[i], &rise))
            store_add(store, traffic[i].metric, &port->tags, rise);
    }
}

static void sample_troubles(struct port *port, bool infiniband, struct store *store)
{
    int last = infiniband ? FIRST_ETHERNET_TROUBLE - 1 : LAST_TROUBLE;
    for (int metric = FIRST_TROUBLE; metric <= last; metric++) {
        const char *file = metric_infos[metric].name + strlen("nic_");
        uint64_t rise = 0;
        if (read_rise(port, file, &port->troubles[metric - FIRST_TROUBLE], &rise) && rise)
            store_add(store, metric, &port->tags, rise);
    }
}

static void describe(const struct port *port, struct tags *attributes)
{
    static const struct tag files[] = {
        { "link_layer", "link_layer" },
        { "fw_ver", "../../fw_ver" },
        { "netdev", "gid_attrs/ndevs/0" },
        { "numa_node", "../../device/numa_node" },
    };
    char text[PATH_MAX], device[PATH_MAX + 16];
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (kernel_file_text(port->folder, files[i].value, text, sizeof(text)))
            tags_set_attribute(attributes, files[i].key, text);
    /* It reads "4: ACTIVE". */
    if (kernel_file_text(port->folder, "state", text, sizeof(text)) && strchr(text, ' '))
        tags_set_attribute(attributes, "state", strchr(text, ' ') + 1);
    snprintf(device, sizeof(device), "%s/../../device", port->folder);
    if (realpath(device, text))
        tags_set_attribute(attributes, "bus_id", basename(text));
}

static bool is_rate_of(const struct series *series, const void *tags)
{
    return series_is(series, M_nic_link_rate_gigabits_per_second) &&
           tags_compare(&series->tags, tags) == 0;
}

static void sample_state(struct port *port, struct store *store)
{
    struct resource *nic =
        resources_see(&store->resources, "nic", &port->tags, store->start_ns / NS_PER_S);
    if (!nic)
        return;
    describe(port, &nic->attributes);
    if (!tags_get(&nic->attributes, "state"))
        return;
    bool active = tags_has(&nic->attributes, "state", "ACTIVE");
    char rate[64];
    store_set(store, M_nic_port_active, &port->tags, active);
    if (active && kernel_file_text(port->folder, "rate", rate, sizeof(rate)))
        store_set(store, M_nic_link_rate_gigabits_per_second, &port->tags, strtod(rate, NULL));
    else
        series_remove_if(&store->metrics, is_rate_of, &port->tags);
    if (active)
        sample_troubles(port, tags_has(&nic->attributes, "link_layer", "InfiniBand"), store);
}

void nics_sample(struct list *ports, bool everything, struct store *store)
{
    for (size_t i = 0; i < ports->count; i++) {
        sample_traffic(ports->items[i], everything, store);
        if (everything)
            sample_state(ports->items[i], store);
    }
}

void nics_clear(struct list *ports)
{
    for (size_t i = 0; i < ports->count; i++)
        free_port(ports->items[i]);
    list_clear(ports);
}
