/* Where cJSON departs from JSON, or from what people mean. */
#include "core/random.h"
#include "tests/support/test.h"

#include <float.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *refusal(const char *text, size_t length)
{
    struct hone_error err;
    const cJSON *json = keep_json(hone_json_parse(text, length, &err));
    return json && hone_json_check_plain(json, &err) == HONE_OK ? "accepted" : format("%s", err.message);
}

static const char *verdict(const char *text)
{
    return refusal(quoted(text), strlen(text));
}

static void what_would_be_misread_is_refused(void **state)
{
    static const char *const cases[][2] = {
        { "'a\\u0000b'", "line 1, column 3: a string cannot hold \\u0000" },
        { "{\n'a\\u0000': 1}", "line 2, column 3: a string cannot hold \\u0000" },
        { "'a\\\\u0000b'", "accepted" },
        { "'C:\\users'", "\\u needs four hex digits" },
        { "'\\u00", "\\u needs four hex digits" },
        { "'\\", "not valid JSON" },
        { "'\\u00b5\\u0001'", "accepted" },
        { "{'a': 1, 'A': 2}", "accepted" },
        { "{'a': [{'b': {'x': 1, 'y': 2, 'x': 1}}]}", "a: b: 'x' is given twice" },
        { "{'a': 1, '\\u0061': 2}", "'a' is given twice" },
        { "{'tolerance': [1, -1e999]}", "tolerance: the number is too large" },
        { "[1.7976931348623157e308, 1e-999]", "accepted" },
        { "[NaN]", "no NaN or Infinity" },
        { "{} {}", "not valid JSON at line 1, column 4" },
        { "\xEF\xBB\xBF{'a': 1}\r\n", "accepted" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        assert_contains(verdict(cases[i][0]), cases[i][1]);
    assert_contains(refusal("\"a\0b\"", 5), "a string cannot hold a NUL");
    assert_contains(verdict(format("[0.%061d]", 1)), "accepted");
    assert_contains(verdict(format("[0.%062d]", 1)), "a number has more characters than the limit of 63");
    assert_contains(verdict(format("['%0100d']", 1)), "accepted");
}

static void a_repeat_is_found_among_any_number_of_members(void **state)
{
    for (uint64_t count = 2, random = 1; count < 200; count++) {
        cJSON *object = keep_json(cJSON_CreateObject());
        struct hone_error err;
        for (uint64_t i = 0; i < count; i++)
            cJSON_AddNullToObject(object, format("%d", (int)i));
        assert_int_equal(hone_json_check_plain(object, &err), HONE_OK);
        const char *name = format("%d", (int)hone_random_below(&random, count));
        cJSON_AddNullToObject(object, name);
        assert_int_equal(hone_json_check_plain(object, &err), HONE_INVALID);
        assert_string_equal(err.message, format("'%s' is given twice", name));
    }
}

/* The parser gets exactly the text's bytes, so that a sanitizer sees any look past them. */
static void whatever_is_accepted_survives_printing(void **state)
{
    static const char *const pieces[] = {
        "[", "]", "\"", "\"", ",", "\\", "\\u", "00", "00", "41", "1", "\"a\"", "{}"
    };
    size_t accepted = 0;
    for (uint64_t random = 1, round = 0; round < 20000; round++) {
        char text[64] = "[";
        struct hone_error err;
        for (uint64_t count = hone_random_below(&random, 8); count; count--)
            hone_append(text, sizeof text, "%s", pieces[hone_random_below(&random, HONE_COUNT(pieces))]);
        hone_append(text, sizeof text, "%s", round % 4 ? "]" : "");
        size_t length = strlen(text);
        char *exact = malloc(length);
        for (size_t i = 0; exact && i < length; i++)
            exact[i] = text[i];
        const cJSON *json = exact ? keep_json(hone_json_parse(exact, length, &err)) : NULL;
        free(exact);
        char *printed = hone_json_print(json, NULL);
        assert_true(!json || cJSON_Compare(json, parse_json(printed), true));
        accepted += json != NULL;
        free(printed);
        release_kept(NULL);
    }
    assert_in_range(accepted, 1000, 19000);
}

static void numbers_read_back_as_they_were(void **state)
{
    static const double numbers[] = { HONE_JSON_MAX_INT, 1 - HONE_JSON_MAX_INT, 1e15, DBL_MAX, -DBL_MAX, DBL_MIN, 0.1 };
    for (size_t i = 0; i < HONE_COUNT(numbers); i++) {
        char *text = hone_json_print(keep_json(cJSON_CreateNumber(numbers[i])), NULL);
        assert_true(parse_json(text)->valuedouble == numbers[i]);
        free(text);
    }
    assert_string_equal(hone_json_pairs(parse_json("{\"a\": 9007199254740991}")).text, "a=9007199254740991");
}

/* Returns the number of the first check that fails. */
static int run_out_of_memory(void)
{
    const size_t size = 64 << 20;
    struct hone_error err;
    char *text = memset(kept_memory(size + 1), 'x', size);
    text[0] = text[size - 1] = '"';
    text[size] = '\0';
    hone_json_watch_memory();
    cJSON *object = cJSON_CreateObject();
    setrlimit(RLIMIT_AS, &(struct rlimit){ size, size });
    cJSON_AddStringToObject(object, "lost", text);
    if (hone_json_print(object, NULL))
        return 1;
    if (hone_json_parse(text, size, &err) || err.code != HONE_NOMEM)
        return 2;
    free(hone_json_print(object, NULL));
    return hone_json_print(object, NULL) ? 0 : 3;
}

static void a_document_that_lost_a_member_is_not_printed(void **state)
{
    int status;
    if (IS_SANITIZED) /* A sanitizer cannot work under a cap on memory. */
        skip();
    pid_t child = fork();
    if (child == 0)
        _exit(run_out_of_memory());
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(what_would_be_misread_is_refused, release_kept),
        cmocka_unit_test_teardown(a_repeat_is_found_among_any_number_of_members, release_kept),
        cmocka_unit_test_teardown(whatever_is_accepted_survives_printing, release_kept),
        cmocka_unit_test_teardown(numbers_read_back_as_they_were, release_kept),
        cmocka_unit_test_teardown(a_document_that_lost_a_member_is_not_printed, release_kept),
    };
    return cmocka_run_group_tests_name("json", tests, NULL, NULL);
}
