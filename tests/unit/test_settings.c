/* The daemon's config file. */
#include "proto/settings.h"
#include "tests/support/home.h"

#define DAY 86400

static struct hone_settings read_settings(const char *text)
{
    struct hone_settings settings;
    struct hone_error err;
    write_file("typed.conf", text);
    if (hone_settings_read(&settings, "typed.conf", true, &err) != HONE_OK)
        give_up("%s", err.message);
    return settings;
}

static void assert_settings(struct hone_settings settings, enum hone_log_level level, long long mib, long long days)
{
    assert_int_equal(settings.log_level, level);
    assert_int_equal((long long)settings.cache_bytes, mib << 20);
    assert_int_equal((long long)settings.keep_seconds, days * DAY);
}

static void it_is_read_as_people_type_it(void **state)
{
    static const char *const texts[] = {
        "log_level = warning\ncache_size = 1536M\nkeep = 14d\n",
        "\xEF\xBB\xBF# ours\r\n\r\nLog-Level=WARN\r\ncache size: 1.5 GiB  # the disk is small\r\n\tkeep = 2 weeks",
        "; ours\rkeep = \"14 days\"\rcache_size = '1.5gb'\rLOG_LEVEL\t=\twarning \r",
        "log_level\u00a0=\u00a0warning\u00a0\u00a0# copied from a page\ncache_size = 1536\u00a0M\nkeep = 14\u00a0days",
    };
    set_variable("HONE_CACHE_MIB", NULL);
    for (size_t i = 0; i < HONE_COUNT(texts); i++)
        assert_settings(read_settings(texts[i]), HONE_LOG_WARNING, 1536, 14);
}

static void a_mistake_is_named_with_its_line(void **state)
{
    static const char *const cases[][2] = {
        { "\r\n\r\nlog_levl = info", "line 3: unknown setting 'log_levl'; did you mean 'log_level'?" },
        { "log_level = loud", "line 1: log_level: 'loud' is not error, warning" },
        { "log_level =", "line 1: log_level: '' is not" },
        { "# size\ncache_size = 512", "line 2: cache_size: '512' is not a size with its unit" },
        { "cache_size = 1,5G", "'1,5G' is not a size" },
        { "cache_size = -1G", "'-1G' is not a size" },
        { "cache_size = 1e999G", "'1e999G' is not a size" },
        { "keep = 30", "keep: '30' is not an age with its unit" },
        { "keep = 6m", "keep: '6m' is not an age" },
        { "keep = 1d\nkeep = 2d", "line 2: keep is already set on line 1" },
        { "query_group = no-such-group", "query_group: there is no group 'no-such-group'" },
        { "submit_group = root, adm", "give one group's name or number" },
        { "submit_group = -1", "there is no group '-1'" },
        { "submit_group = 4294967295", "there is no group" },
        { "worker_memory = 0G", "worker_memory: '0G' is less than 1M" },
        { "worker_file_size = 100", "worker_file_size: '100' is not a size" },
        { "[hone]\nkeep = 1d", "line 1: '[hone]' is not 'name = value'" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        struct hone_settings settings;
        struct hone_error err;
        write_file("typed.conf", cases[i][0]);
        assert_int_equal(hone_settings_read(&settings, "typed.conf", false, &err), HONE_INVALID);
        assert_contains(err.message, "typed.conf: line ");
        assert_contains(err.message, cases[i][1]);
    }
}

static const char *printed(struct hone_settings settings)
{
    char *text = kept_memory(1024);
    FILE *out = fmemopen(text, 1023, "w");
    hone_settings_print(&settings, out);
    fclose(out);
    return text;
}

static void groups_and_limits_are_printed_as_they_are_read(void **state)
{
    static const char text[] = "query_group = root\nsubmit_group = 3999999\nworker_memory = 2048M\n"
                               "worker_file_size = none\n";
    struct hone_settings settings = read_settings(text);
    assert_true(settings.query_group.named && settings.query_group.id == 0 && settings.submit_group.id == 3999999);
    assert_contains(printed(settings), text);
    assert_string_equal(printed(read_settings("Query Group =\nworker-memory: Unlimited")), printed(read_settings("")));
}

static void the_sample_shows_the_defaults(void **state)
{
    struct hone_settings settings;
    struct hone_error err;
    char *sample = read_file(HONE_SOURCE_DIR "/service/hone.conf");
    int enabled = 0;
    set_variable("HONE_CACHE_MIB", NULL);
    for (char *at = sample; (at = strstr(at, "\n#")); at++) {
        enabled += at[2] != ' ';
        at[1] = at[2] == ' ' ? '#' : ' ';
    }
    assert_int_equal(enabled, 7);
    assert_string_equal(printed(read_settings(sample)), printed(read_settings("")));
    assert_int_equal(hone_settings_read(&settings, "absent.conf", false, &err), HONE_OK);
    assert_settings(settings, HONE_LOG_INFO, 1024, 30);
    assert_int_equal(hone_settings_read(&settings, "absent.conf", true, &err), HONE_NOT_FOUND);
}

static void the_variable_overrides_the_cache_size(void **state)
{
    set_variable("HONE_CACHE_MIB", "64");
    assert_settings(read_settings("cache_size = 2G"), HONE_LOG_INFO, 64, 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(it_is_read_as_people_type_it),
        home_test(a_mistake_is_named_with_its_line),
        home_test(groups_and_limits_are_printed_as_they_are_read),
        home_test(the_sample_shows_the_defaults),
        home_test(the_variable_overrides_the_cache_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
