#include "sidecar/access.h"
#include "unit.h"

TEST(loopback_names_pass)
{
    static const char *const hosts[] = { "localhost",   "LocalHost:80",
                                         "127.0.0.1",   "127.9.9.9:18259",
                                         "::1",         "[::1]",
                                         "[::1]:18259", "[::ffff:127.0.0.1]" };
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        if (!access_host_is_loopback(hosts[i]))
            fail_msg("refused %s", hosts[i]);
}

TEST(look_alikes_do_not)
{
    static const char *const hosts[] = { "",
                                         "[",
                                         "[::1",
                                         "[::1]x",
                                         "[::2]",
                                         "0.0.0.0",
                                         "192.0.2.1",
                                         "localhost.example",
                                         "127.0.0.1.example",
                                         "localhost:80@a.example",
                                         "a.example:localhost" };
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        if (access_host_is_loopback(hosts[i]))
            fail_msg("accepted %s", hosts[i]);
}

TEST(random_hosts_do_not)
{
    for (int i = 0; i < 10000; i++) {
        char host[100];
        random_string(host, sizeof(host));
        assert_false(access_host_is_loopback(host));
    }
}

TEST(the_token_must_match_whole)
{
    static const char *const wrong[] = { NULL,         "",          "Bearer",
                                         "Bearer ",    "Bearer ab", "Bearer abcd",
                                         "Bearer ABC", "Bearerabc", "Basic abc",
                                         "abc" };
    assert_true(access_token_matches("abc", "Bearer abc"));
    assert_true(access_token_matches("abc", "bEARER  abc"));
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(access_token_matches("abc", wrong[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loopback_names_pass),
        cmocka_unit_test(look_alikes_do_not),
        cmocka_unit_test(random_hosts_do_not),
        cmocka_unit_test(the_token_must_match_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
