#include "base/file.h"
#include "sources/system/cgroup.h"
#include "sources/system/nics.h"
#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define ABSENT (-1)
#define POD "sys/fs/cgroup/pod/"
#define PORT "sys/class/infiniband/mlx5_0/ports/1/"
#define EFA "sys/class/infiniband/efa_0/ports/1/"

static char root[64];
static struct store store;

static void put(const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    assert_int_equal(file_replace(path, text, strlen(text), 0600), 0);
}

/* Over all tags. */
static long long total(enum metric metric, int scale)
{
    long long sum = ABSENT;
    for (size_t i = 0; i < store.metrics.all.count; i++) {
        const struct series *series = store.metrics.all.items[i];
        if (series_is(series, metric))
            sum = MAX(sum, 0) + (long long)(series->number * scale);
    }
    return sum;
}

TEST(the_limit_of_a_parent_binds_and_totals_start_at_zero)
{
    put("proc/self/cgroup", "0::/pod/box\n");
    put(POD "memory.max", "1000\n");
    put(POD "memory.current", "700\n");
    put(POD "memory.stat", "anon 1\nactive_file 50\ninactive_file 100\n");
    put(POD "box/memory.max", "max\n");
    put(POD "box/memory.events", "oom 9\noom_kill 4\n");
    put(POD "box/cpu.max", "150000 100000\n");
    put(POD "box/cpu.stat", "nr_throttled 10\nthrottled_usec 5\n");
    struct cgroup cgroup;
    cgroup_find(&cgroup, root);
    cgroup_sample(&cgroup, NULL, &store);
    assert_int_equal(total(M_cgroup_memory_limit_bytes, 1), 1000);
    assert_int_equal(total(M_cgroup_memory_usage_bytes, 1), 600);
    assert_int_equal(total(M_cgroup_oom_kills, 1), 0);
    assert_int_equal(total(M_process_cpu_quota, 10), 15);
    assert_int_equal(store.errors.count, 0);

    put(POD "box/memory.events", "oom 9\noom_kill 5\n");
    put(POD "box/cpu.max", "max 100000\n");
    put(POD "box/cpu.stat", "nr_throttled 12\nthrottled_usec 8\n");
    cgroup_sample(&cgroup, NULL, &store);
    assert_int_equal(total(M_cgroup_oom_kills, 1), 1);
    assert_int_equal(total(M_process_cpu_quota, 1), ABSENT);
    assert_int_equal(total(M_process_cpu_throttled_periods, 1), 2);
    assert_int_equal(total(M_process_cpu_throttled_nanoseconds, 1), 3000);
    assert_int_equal(store.errors.count, 1);
}

TEST(version_1_wins_and_a_container_has_its_cgroup_at_the_mount)
{
    put("proc/self/cgroup", "0::/\n5:cpuset:/x\n4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    struct cgroup cgroup;
    cgroup_find(&cgroup, root);
    cgroup_sample(&cgroup, NULL, &store);
    assert_int_equal(total(M_process_cpu_quota, 1), 2);
    assert_int_equal(store.metrics.all.count, 1);
}

TEST(ports_count_from_the_first_reading_and_through_a_reset)
{
    put(PORT "state", "4: ACTIVE\n");
    put(PORT "rate", "400 Gb/sec (4X NDR)\n");
    put(PORT "counters/port_xmit_data", "1000\n");
    put(PORT "counters/symbol_error", "3\n");
    put(PORT "hw_counters/out_of_buffer", "3\n");
    put(EFA "hw_counters/rx_bytes", "10\n");
    struct list ports = { 0 };
    nics_find(&ports, root);
    nics_sample(&ports, true, &store);
    put(PORT "counters/port_xmit_data", "1010\n");
    put(EFA "hw_counters/rx_bytes", "17\n");
    nics_sample(&ports, false, &store);
    put(PORT "counters/port_xmit_data", "5\n");
    put(PORT "hw_counters/out_of_buffer", "5\n");
    nics_sample(&ports, true, &store);

    assert_int_equal(total(M_nic_transmit_bytes, 1), 60);
    assert_int_equal(total(M_nic_receive_bytes, 1), 7);
    assert_int_equal(total(M_nic_out_of_buffer, 1), 2);
    assert_int_equal(total(M_nic_symbol_error, 1), ABSENT);
    assert_int_equal(total(M_nic_link_rate_gigabits_per_second, 1), 400);
    assert_true(
        tags_has(&((struct resource *)store.resources.items[1])->tags, "nic.device", "mlx5_0"));

    put(PORT "state", "1: DOWN\n");
    nics_sample(&ports, true, &store);
    assert_int_equal(total(M_nic_port_active, 1), 0);
    assert_int_equal(total(M_nic_link_rate_gigabits_per_second, 1), ABSENT);
    nics_clear(&ports);
}

static int make_root(void **unused)
{
    (void)unused;
    string_copy(root, sizeof(root), "/tmp/graphsignal-test-XXXXXX");
    return !mkdtemp(root);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_root(void **unused)
{
    (void)unused;
    store_clear(&store);
    return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

#define ROOTED(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ROOTED(the_limit_of_a_parent_binds_and_totals_start_at_zero),
        ROOTED(version_1_wins_and_a_container_has_its_cgroup_at_the_mount),
        ROOTED(ports_count_from_the_first_reading_and_through_a_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
