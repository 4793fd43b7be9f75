/* Messages, one a line. */
#include "core/random.h"
#include "proto/line.h"
#include "tests/support/test.h"

#include <math.h>

static void lines_survive_any_split(void **state)
{
    static const char *const sent[] = { "first", "", "a third, longer line", "x" };
    static const char stream[] = "first\n\na third, longer line\nx\nunfinished";
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct hone_lines lines = { 0 };
        uint64_t random = seed;
        size_t received = 0, length;
        for (size_t done = 0, size; done < strlen(stream); done += size) {
            size = strnlen(stream + done, 1 + hone_random_below(&random, 12));
            memcpy(hone_lines_room(&lines, size), stream + done, size);
            lines.end += size;
            for (const char *line; received < HONE_COUNT(sent) && (line = hone_lines_next(&lines, &length));)
                assert_string_equal(format("%.*s", (int)length, line), sent[received++]);
        }
        assert_int_equal(received, HONE_COUNT(sent));
        assert_null(hone_lines_next(&lines, &length));
        hone_lines_clear(&lines);
    }
}

static void a_line_is_valid_utf8_with_one_newline(void **state)
{
    static const char *const examples[][2] = {
        { "\xc2\xb5s \xe2\x80\x98 \xf0\x9f\x98\x80", "\xc2\xb5s \xe2\x80\x98 \xf0\x9f\x98\x80" },
        { "two\nlines", "two\\nlines" },
        { "cut \xe2\x80", "cut ??" },
        { "Latin \xe9!", "Latin ?!" },
        { "\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xff", "?? ??? ???? ?" },
    };
    for (size_t i = 0; i < HONE_COUNT(examples); i++) {
        size_t length;
        char *line = hone_line_format(keep_json(cJSON_CreateString(examples[i][0])), &length);
        assert_string_equal(format("%.*s", (int)length, line), format("\"%s\"\n", examples[i][1]));
        free(line);
    }
}

static cJSON *random_json(uint64_t *random, int depth)
{
    static char *const texts[] = { "", "plain", "a \"quote\"", "back\\slash", "tab\t\x01", "\xc2\xb5s" };
    static const double numbers[] = { 0, -1, 4096, -999999999999999, 0.1, -2.5e-9, 1e300, INFINITY, NAN };
    uint64_t kind = hone_random_below(random, depth ? 7 : 4);
    cJSON *json = kind == 0   ? cJSON_CreateNull()
                  : kind == 1 ? cJSON_CreateBool(hone_random_below(random, 2) == 0)
                  : kind == 2 ? cJSON_CreateNumber(numbers[hone_random_below(random, HONE_COUNT(numbers))])
                  : kind == 3 ? cJSON_CreateString(texts[hone_random_below(random, HONE_COUNT(texts))])
                  : kind == 4 ? cJSON_CreateArray()
                              : cJSON_CreateObject();
    for (uint64_t count = kind < 4 ? 0 : hone_random_below(random, 12); count; count--)
        cJSON_AddItemToObject(json, texts[hone_random_below(random, HONE_COUNT(texts))],
                              random_json(random, depth - 1));
    return json;
}

static void a_line_is_what_the_json_library_prints(void **state)
{
    for (uint64_t seed = 0; seed < 500; seed++) {
        size_t length;
        const cJSON *json = keep_json(random_json(&(uint64_t){ seed }, 4));
        char *line = hone_line_format(json, &length), *expected = cJSON_PrintUnformatted(json);
        assert_string_equal(format("%.*s", (int)length, line), format("%s\n", expected));
        free(expected);
        free(line);
    }
}

static void the_largest_integers_keep_every_digit(void **state)
{
    size_t length;
    char *line = hone_line_format(parse_json("[9007199254740991, -1000000000000001]"), &length);
    assert_string_equal(format("%.*s", (int)length, line), "[9007199254740991,-1000000000000001]\n");
    free(line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(lines_survive_any_split, release_kept),
        cmocka_unit_test_teardown(a_line_is_valid_utf8_with_one_newline, release_kept),
        cmocka_unit_test_teardown(a_line_is_what_the_json_library_prints, release_kept),
        cmocka_unit_test_teardown(the_largest_integers_keep_every_digit, release_kept),
    };
    return cmocka_run_group_tests_name("line", tests, NULL, NULL);
}
