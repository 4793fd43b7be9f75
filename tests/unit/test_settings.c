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
    assert_int_equal(enabled, 3);
    assert_settings(read_settings(sample), HONE_LOG_INFO, 1024, 30);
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
        home_test(the_sample_shows_the_defaults),
        home_test(the_variable_overrides_the_cache_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
