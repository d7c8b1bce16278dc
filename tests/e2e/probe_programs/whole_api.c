/* Uses all of probe.h, as C or as C++, and checks what a program can see for itself. */
#include <graphsignal/probe.h>

#undef NDEBUG
#include <assert.h>

#define AT(type, field, offset)                                                                    \
    static_assert(offsetof(graphsignal_##type, field) == (offset), #field)
static_assert(sizeof(graphsignal_probe_registry) == 3244072, "registry");
AT(probe_registry, abi_version, 4);
AT(probe_registry, start_ts, 8);
AT(probe_registry, dropped, 16);
AT(probe_registry, reg_lock, 24);
AT(probe_registry, count, 32);
AT(probe_registry, entries, 40);
static_assert(sizeof(graphsignal_probe_entry) == 792, "entry");
AT(probe_entry, storage, 4);
AT(probe_entry, device_id, 8);
AT(probe_entry, ntags, 12);
AT(probe_entry, name, 16);
AT(probe_entry, tag_keys, 144);
AT(probe_entry, tag_values, 272);
AT(probe_entry, data, 784);
static_assert(sizeof(graphsignal_instrument_data) == 2088, "instrument");
AT(instrument_data, sum, 8);
AT(instrument_data, min, 16);
AT(instrument_data, max, 24);
AT(instrument_data, value_bits, 32);
AT(instrument_data, bins, 40);
static_assert(sizeof(graphsignal_profile_data) == 36016, "profile");
AT(profile_data, dropped, 8);
AT(profile_data, frames, 16);
AT(profile_frame, value, 128);
AT(profile_frame, samples, 136);

static void check_bins(void)
{
    assert(graphsignal_probe_bin_index(1000) == 35 && graphsignal_probe_bin_lower(35) == 896);
    assert(graphsignal_probe_bin_index(1000000) == 75);
    for (uint32_t bin = 0; bin <= 251; bin++) {
        assert(graphsignal_probe_bin_index(graphsignal_probe_bin_lower(bin)) == bin);
        assert(graphsignal_probe_bin_index(graphsignal_probe_bin_upper(bin)) == bin);
    }
    assert(graphsignal_probe_bin_upper(251) == UINT64_MAX);
    assert(graphsignal_probe_bin_lower(252) == UINT64_MAX);
}

static void ignore_null(void)
{
    graphsignal_record(NULL, 1);
    graphsignal_add(NULL, 1);
    graphsignal_set(NULL, 1);
    graphsignal_profile_add(NULL, 1);
    graphsignal_profile_add_by_name(NULL, "frame", 1);
    assert(!graphsignal_probe_register("", GRAPHSIGNAL_GAUGE, NULL, NULL, 0));
    assert(!graphsignal_probe_register_storage("a", GRAPHSIGNAL_GAUGE, NULL, NULL, 0, NULL, 0));
    assert(!graphsignal_probe_reader_attach() && !graphsignal_probe_reader_count(NULL));
}

int main(void)
{
    check_bins();
    ignore_null();
    GRAPHSIGNAL_SCOPE("main_nanoseconds");
    GRAPHSIGNAL_SCOPE("rest_nanoseconds");
    const char *keys[] = { "a", "b", "c", "process.rank", "ignored" };
    const char *values[] = { "1", "2:", "", "mine", "5" };
    graphsignal_probe_entry *tagged =
        graphsignal_probe_register("tagged", GRAPHSIGNAL_GAUGE, keys, values, 5);
    graphsignal_probe_entry *phases =
        graphsignal_probe_register("phases", GRAPHSIGNAL_PROFILE, NULL, NULL, 0);
    graphsignal_set(tagged, 1.5);
    graphsignal_add(phases, 9);
    graphsignal_profile_add(graphsignal_profile_frame_get(phases, "load"), 4);
#ifndef GRAPHSIGNAL_DISABLE
    graphsignal_instrument_data copy;
    assert(graphsignal_probe_register("tagged", GRAPHSIGNAL_COUNTER, keys, values, 4) == tagged);
    assert(graphsignal_probe_snapshot(tagged, &copy) && graphsignal_probe_gauge_value(&copy) > 1);
    assert(!graphsignal_probe_snapshot(phases, &copy) && !graphsignal_probe_profile_data(tagged));
    assert(graphsignal_probe_profile_data(phases)->frame_count == 1);
    assert(graphsignal_probe_reader_count(graphsignal_probe_reader_attach()) == 4);
    assert(graphsignal_probe_reader_attach()->start_ts <= graphsignal_now_ns());
#endif
    return 0;
}
