/* hone status --prometheus */
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#include <regex.h>
#include <time.h>
#include <unistd.h>

#define LABEL "[a-z]+=\"([^\"\\\\]|\\\\[\"\\\\n])*\""

/* Fails unless every line is well formed, follows its family's heading and names a series of its own. */
static const char *scrape(void)
{
    regex_t sample;
    const char *text = expect_hone(0, "status --prometheus")->out, *family = "";
    assert_int_equal(regcomp(&sample, "^hone_[a-z_]+(\\{" LABEL "(," LABEL ")*\\})? [0-9]+$", REG_EXTENDED), 0);
    for (char *rest = format("%s", text), *line; (line = strtok_r(rest, "\n", &rest));) {
        if (strncmp(line, "# TYPE ", 7) == 0)
            family = format("%.*s", (int)strcspn(line + 7, " "), line + 7);
        if (line[0] == '#')
            continue;
        if (regexec(&sample, line, 0, NULL, 0) != 0)
            give_up("not a sample: %s", line);
        assert_string_equal(format("%.*s", (int)strcspn(line, "{ "), line), family);
        assert_lacks(format("\n%s", rest), format("\n%.*s ", (int)(strrchr(line, ' ') - line), line));
    }
    regfree(&sample);
    return text;
}

static long long gauge(const char *series)
{
    const char *name = format("\nhone_%s ", quoted(series)), *text = scrape();
    assert_contains(text, name);
    return strtoll(strstr(text, name) + strlen(name), NULL, 10);
}

static void it_starts_and_creates_nothing(void **state)
{
    assert_int_equal(gauge("up"), 0);
    assert_int_not_equal(access("hone.lock", F_OK), 0);
    expect_hone(2, "status --prometheus --json");
}

static void it_counts_what_the_store_holds(void **state)
{
    expect_hone(0, "tune twice.json n=64 --strategy exhaustive --param VARIANT=0,1,2");
    expect_hone(0, "tune gemm m=64 n=64 k=64 --device sim:910b2 --trials 2");
    expect_hone(0, "best gemm m=99 n=64 k=64 --device sim:910b2");
    assert_int_equal(gauge("up"), 1);
    expect_hone(0, "stop");
    assert_int_equal(gauge("up"), 0);
    assert_int_equal(gauge("jobs{state='done'}"), 2);
    assert_int_equal(gauge("jobs{state='failed'}"), 0);
    assert_int_equal(gauge("trials{status='wrong'}"), 1);
    assert_int_equal(gauge("answers"), 2);
    assert_int_equal(gauge("stale_answers"), 0);
    assert_int_equal(gauge("misses"), 1);
    assert_true(gauge("store_bytes") > 4096);

    set_variable("POCL_WORK_GROUP_METHOD", "loops");
    assert_true(cJSON_IsTrue(json_at(hone_json("best twice n=64"), "stale")));
    assert_int_equal(gauge("stale_answers"), 1);
}

static void an_edited_operation_makes_its_answers_stale(void **state)
{
    expect_hone(0, "tune " SHORT_JOB);
    write_file("twice.cl", format("%s\n#define EDITED\n", read_file("twice.cl")));
    expect_hone(0, "tune twice.json n=32 --trials 1");
    assert_true(cJSON_IsTrue(json_at(hone_json("best twice n=64"), "stale")));
    assert_int_equal(gauge("stale_answers"), 1);
}

static void each_plan_has_its_last_night_and_next_start(void **state)
{
    static const char plan[] = "{'start':'02:00','window':'2s','suites':[{'operations':'gemm','shapes':'s.csv',"
                               "'devices':'sim:910b2','trials':2}]}";
    write_file("p.json", quoted(plan));
    expect_hone(1, "nightly run p.json");
    assert_int_equal(gauge("night_outcome{plan='p',outcome='failed'}"), 1);
    assert_int_equal(gauge("night_failed_suites{plan='p'}"), 1);

    write_file("s.csv", "m,n,k\n64,64,64\n");
    long long before = time(NULL);
    expect_hone(0, "nightly run p.json");
    assert_int_equal(gauge("night_outcome{plan='p',outcome='failed'}"), 0);
    assert_int_equal(gauge("night_outcome{plan='p',outcome='passed'}"), 1);
    assert_int_equal(gauge("night_regressions{plan='p'}"), 0);
    assert_in_range(gauge("night_end_timestamp_seconds{plan='p'}"), before, time(NULL) + 1);

    wire_call(wire_open(), "schedule_add", "{'plan':'/p','name':'a\\'b\\\\c\\nd','start':'02:00'}");
    assert_in_range(gauge("schedule_next_timestamp_seconds{plan='a\\'b\\\\c\\nd'}"), before, time(NULL) + 90000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(it_starts_and_creates_nothing),
        job_test(it_counts_what_the_store_holds),
        job_test(an_edited_operation_makes_its_answers_stale),
        home_test(each_plan_has_its_last_night_and_next_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
