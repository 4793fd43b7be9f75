/* Reading recordings, and the spaces that they make. */
#include "core/random.h"
#include "core/replay.h"
#include "core/space.h"
#include "proto/formats/recording.h"
#include "tests/support/home.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#define HEADER                                                                                                         \
    "{\n'device_name': 'Test GPU',\n'kernel_name': 'blur<float>',\n'problem_size': [64, 'n', 2],\n"                    \
    "'tune_params_keys': ['x', 'y'],\n'tune_params': {'x': [1, 2, 4], 'y': [0, 1]},\n'cache': {"
#define ENTRY(x, y, rest) "\n'" #x "," #y "': {'x': " #x ", 'y': " #y ", " rest "}"
#define GOOD ENTRY(1, 0, "'time': 1.5")
#define RESULT(x, invalidity, rest) "{'configuration': {'x': " #x "}, 'invalidity': '" invalidity "'" rest "}"
#define TIME(value, unit) ", 'measurements': [{'name': 'time', 'value': " value ", 'unit': '" unit "'}]"

static struct hone_recording recording;
static struct hone_error err;

static int tear_down(void **state)
{
    hone_recording_clear(&recording);
    return home_teardown(state);
}
#define recording_test(function) cmocka_unit_test_setup_teardown(function, home_setup, tear_down)

static bool read_path(const char *path, size_t limit)
{
    hone_recording_clear(&recording);
    return hone_recording_read(path, limit, &recording, &err) == HONE_OK;
}

/* Mode "wT" leaves the bytes as they are. */
static void write_bytes(const char *mode, const char *bytes, size_t size)
{
    gzFile file = gzopen("run.json", mode);
    assert_int_equal(gzfwrite(bytes, 1, size, file), size);
    assert_int_equal(gzclose(file), Z_OK);
}

static bool read_text(const char *text)
{
    write_file("run.json", quoted(text));
    return read_path("run.json", HONE_MAX_RECORDING_BYTES);
}

static void expect_results(const char *text, const char *results)
{
    char got[512] = "";
    if (!read_text(text))
        give_up("%s", err.message);
    for (const double *result = recording.results; result < recording.results + recording.count; result++)
        hone_append_item(got, sizeof got,
                         *result > 0 ? format("%.0f", *result) : hone_trial_status_names[(int)-*result]);
    assert_string_equal(got, results);
}

static void expect_member(const char *path, const char *json)
{
    assert_string_equal(print_json(json_at(recording.document, path)), quoted(json));
}

static void old_and_new_caches_give_the_same(void **state)
{
    static const char *const failure_keys[] = { "time", "__error__" };
    for (size_t i = 0; i < HONE_COUNT(failure_keys); i++) {
        const char *key = failure_keys[i];
        expect_results(format(HEADER "%s, %s, %s, %s, %s, %s}}", ENTRY(4, 1, "'time': 0.25, 'GB/s': -Infinity"),
                              format(ENTRY(2, 0, "'%s': 'CompilationFailedConfig'"), key),
                              format(ENTRY(1, 1, "'%s': 'InvalidConfig'"), key),
                              format(ENTRY(2, 1, "'%s': 'RuntimeFailedConfig', 'error': NaN"), key),
                              ENTRY(4, 0, "'time': 1e+20"), GOOD),
                       "1500000, compile, launch, launch, 250000");
        assert_false(recording.cut);
        expect_member("subkind", "'blur_float_'");
        expect_member("params", "{'x':[1,2,4],'y':[0,1]}");
        expect_member("configs", "'0,0 1,0 1 2,0 1'");
        expect_member("recording.device", "'Test GPU'");
        assert_string_equal(print_json(recording.shape), quoted("{'problem_size_x':64,'problem_size_z':2}"));
    }
}

static void t4_has_units_and_every_kind_of_failure(void **state)
{
    static const char *const results[] = {
        RESULT(1, "correct", TIME("2", "")),
        RESULT(2, "correct", TIME("2", "us")),
        RESULT(3, "correct", ", 'times': {'runtimes': [1, 2]}"),
        RESULT(4, "correct", TIME("'RuntimeFailedConfig'", "")),
        RESULT(5, "correct", ", 'correctness': 0" TIME("2", "")),
        RESULT(6, "constraints", ""),
        RESULT(7, "timeout", ""),
        RESULT(8, "runtime", ""),
        RESULT(8, "compile", ""),
    };
    char list[1024] = "";
    for (size_t i = 0; i < HONE_COUNT(results); i++)
        hone_append_item(list, sizeof list, results[i]);
    expect_results(format("{'results': [%s], 'metadata': {'timeunit': 'seconds'}}", list),
                   "2000000000, 2000, 1500000000, launch, wrong, timeout, compile");
    expect_member("params", "{'x':[1,2,3,4,5,7,8]}");
    assert_contains(text_at(recording.document, "recording.device"), "run ");
}

static void values_of_any_type_make_a_parameter(void **state)
{
    expect_results("{'tune_params_keys': ['a', 'b', 'c', 'd'], 'cache': {"
                   "'1': {'a': 'NaN}', 'b': true, 'c': 0.5, 'd': [1, 2], 'time': 1},"
                   "'2': {'a': 4, 'b': false, 'c': 2, 'd': null, 'time': 2}}}",
                   "2000000, 1000000");
    expect_member("params", "{'a':['4','NaN}'],'b':[false,true],'c':[0.5,2],'d':['[1,2]','null']}");
}

static void a_cache_cut_anywhere_keeps_its_whole_entries(void **state)
{
    enum { ENTRIES = 6 };
    for (uint64_t seed = 0; seed < 4; seed++) {
        uint64_t random = seed;
        char text[2048] = HEADER;
        size_t ends[ENTRIES];
        double times[ENTRIES];
        for (int i = 0; i < ENTRIES; i++) {
            static const char *const notes[] = { "'}}'", "'\\'{\\\\'", "NaN", "[{'a': [1e-3]}, true]" };
            times[i] = (double)(1 + hone_random_below(&random, 999));
            hone_append(text, sizeof text, "%s\n'%d,0': {'x': %d, 'note': %s, 'y': 0, 'time': %g}", i ? "," : "", i, i,
                        notes[hone_random_below(&random, HONE_COUNT(notes))], times[i]);
            ends[i] = strlen(text);
        }
        hone_append(text, sizeof text, "}\n}");
        for (size_t length = 0, whole = 0; length <= strlen(text); length++) {
            char *bytes = memset(kept_memory(length + 8), 0, length + 8);
            whole += whole < ENTRIES && length == ends[whole];
            write_bytes(hone_random_below(&random, 2) ? "wT" : "w1", memcpy(bytes, quoted(text), length),
                        length + hone_random_below(&random, 8));
            if (read_path("run.json", sizeof text) != (whole > 0) || recording.count != whole)
                give_up("seed %d, cut at %zu: %zu entries; %s", (int)seed, length, recording.count, err.message);
            assert_int_equal(recording.cut, whole > 0 && length < strlen(text));
            for (size_t i = 0; i < whole; i++)
                assert_true(recording.results[i] == times[i] * 1e6);
        }
    }
}

static void damaged_and_foreign_files_are_refused(void **state)
{
    static const char *const cases[][2] = {
        { "", "it is empty" },
        { "m,n,k\n", "not a JSON object" },
        { "{'kind': 'gemm'}", "neither 'cache' nor 'results'" },
        { "{'ConfigurationSpace': {}}", "T1" },
        { "{'results': [{'kernel': 'Xgemm', 'time': 1}]}", "entry 1: it has no configuration" },
        { "{'results': [" RESULT(1, "correct", TIME("2", "ms")) ",", "cut off, which only" },
        { "{'results': [" RESULT(1, "correct", TIME("2", "J")) "]}", "'J' is not a unit" },
        { "{'results': [" RESULT(1, "constraints", "") "]}", "no config" },
        { "{'cache': {}}", "no parameters" },
        { "{'tune_params_keys': ['a-b'], 'cache': {'1': {'a-b': 1, 'time': 1}}}", "'a-b' is not a name" },
        { HEADER, "cut off before its first entry" },
        { HEADER GOOD "}} x", "damaged" },
        { HEADER GOOD GOOD "}}", "damaged: not valid JSON near line 9" },
        { HEADER GOOD "," ENTRY(2, 0, "'time': 1..5") "}}", "line 9" },
        { HEADER GOOD ",\n'2,0': {'x': 2, 'y': 0, 'time': 1," ENTRY(4, 0, "'time': 1") "}}", "line 9" },
        { HEADER GOOD ",\n'2,0': {'x': 2, 'y': 0, 'time: 1}," ENTRY(4, 0, "'time': 1") "}}", "line 9" },
        { HEADER GOOD ",\n'2,0': {'x': 2, 'time': 1}}}", "entry 2: it lacks the parameter 'y'" },
        { HEADER ENTRY(1, 0, "'time': -1") "}}", "positive" },
        { HEADER ENTRY(1, 0, "'time': 'soon'") "}}", "'soon' is neither" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        assert_false(read_text(cases[i][0]));
        assert_contains(err.message, "run.json: ");
        assert_contains(err.message, cases[i][1]);
    }
    write_bytes("wT", "{\0\1", 3);
    assert_false(read_path("run.json", 100));
    assert_contains(err.message, "not text");
    assert_false(read_path("absent.json", 100));
    assert_int_equal(err.code, HONE_NOT_FOUND);
}

static void gzip_is_bounded_and_checked(void **state)
{
    const char *text = quoted(HEADER GOOD "}}");
    write_bytes("w", text, strlen(text));
    assert_true(read_path("run.json", strlen(text)));
    assert_false(read_path("run.json", strlen(text) - 1));
    assert_contains(err.message, "larger than the limit");
    assert_int_equal(truncate("run.json", 60), 0);
    assert_false(read_path("run.json", strlen(text)));
    assert_contains(err.message, "gzip data is cut short");
}

static bool is_recorded(int64_t x, int64_t y)
{
    return (x * x + 3 * y) % 5 < 2;
}

/* The space holds the recorded configs whose x is among `xs`, or all of them. */
static void check_space(const struct hone_operation *op, const char *xs)
{
    struct hone_problem problem = { .signature = op };
    struct hone_space_options options = HONE_WHOLE_SPACE;
    struct hone_binding binding;
    struct hone_config config = { 0 }, picked;
    uint64_t random = 1, allowed = 0, count = 0;
    options.params = xs ? parse_json(format("{\"x\": %s}", xs)) : NULL;
    assert_int_equal(hone_bind(&binding, op, &problem, &op->replay->device, &err), HONE_OK);
    struct hone_space *space = hone_space_new(&binding, options, &err);
    struct hone_values x = hone_space_values(space, 0), y = hone_space_values(space, 1);
    for (config.at[0] = 0; config.at[0] < x.count; config.at[0]++) {
        for (config.at[1] = 0; config.at[1] < y.count; config.at[1]++) {
            int64_t value = x.items[config.at[0]].integer;
            bool expected = value < 500 && is_recorded(value, y.items[config.at[1]].integer);
            assert_int_equal(hone_space_allows(space, &config), expected);
            if (xs)
                assert_int_equal(hone_config_check(hone_space_bind(space, &config), options.traits, &err), !expected);
            allowed += expected;
        }
    }
    for (bool more = hone_space_first(space, &config); more; more = hone_space_next(space, &config)) {
        hone_space_pick(space, count++, &picked);
        assert_memory_equal(&config, &picked, sizeof config);
        assert_true(hone_space_allows(space, &config));
        assert_true(hone_space_sample(space, &random, &picked) && hone_space_allows(space, &picked));
    }
    struct hone_space_size size = hone_space_size(space);
    assert_true(count == allowed && size.valid == (double)allowed && size.exact && size.indexed);
    assert_false(hone_space_gave_up(space));
    assert_int_equal(hone_space_default(space, &config), allowed > 0);
    hone_space_free(space);
}

static void the_space_is_exactly_the_recorded_configs(void **state)
{
    FILE *file = fopen("large.json", "we");
    assert_non_null(file);
    fputs(quoted(HEADER), file);
    for (int y = 0; y < 500; y++)
        for (int x = 0; x < 500; x++)
            if (is_recorded(x, y))
                fprintf(file, "\"\": {\"x\": %d, \"y\": %d, \"time\": 1},\n", x, y);
    fclose(file);
    assert_true(read_path("large.json", HONE_MAX_RECORDING_BYTES));
    assert_int_equal(recording.count, 100000);
    struct hone_operation *op = hone_operation_parse(recording.document, &err);
    check_space(op, NULL);
    check_space(op, "[9, 700, 2, 5]");
    check_space(op, "[700]");
    hone_operation_free(op);
}

static void a_malformed_list_of_configs_is_refused(void **state)
{
    static const char *const lists[] = { "",      "0",    "0,0,0", "0,2", "0,1 0",
                                         "0,0 0", "0,0 ", "0,-1",  "0;0", "0,4294967296" };
    assert_true(read_text(HEADER GOOD "," ENTRY(2, 1, "'time': 1") "}}"));
    for (size_t i = 0; i < HONE_COUNT(lists); i++) {
        hone_json_put(recording.document, "configs", cJSON_CreateString(lists[i]));
        assert_null(hone_operation_parse(recording.document, &err));
        assert_contains(err.message, "configs: row");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        recording_test(old_and_new_caches_give_the_same),
        recording_test(t4_has_units_and_every_kind_of_failure),
        recording_test(values_of_any_type_make_a_parameter),
        recording_test(a_cache_cut_anywhere_keeps_its_whole_entries),
        recording_test(damaged_and_foreign_files_are_refused),
        recording_test(gzip_is_bounded_and_checked),
        recording_test(the_space_is_exactly_the_recorded_configs),
        recording_test(a_malformed_list_of_configs_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
