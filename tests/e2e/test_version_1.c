/* What version 1 stored, said and exported, from tests/data/version_1. Every later version must pass unchanged. */
#include "store/store.h"
#include "tests/support/process.h"
#include "tests/support/wire.h"

#include <sqlite3.h>

#define FIXTURES HONE_SOURCE_DIR "/tests/data/version_1/"
#ifdef __SANITIZE_ADDRESS__
#define FLAGS "-fsanitize=address,undefined"
#else
#define FLAGS ""
#endif

/* Members that are prose, or that rightly change with a kernel's source or the simulator's model. */
static const char *const unsettled[] = { "message", "stale" };
/* Objects whose members' names are data. */
static const char *const maps[] = { "config", "params", "absent", "counts", "busy_ns", "macros" };

static const char *shell(const char *script)
{
    write_file("script.sh", script);
    return expect_exit(0, start("/bin/sh", "-e script.sh"))->out;
}

static int restore(void **state)
{
    if (home_setup(state) != 0)
        return -1;
    shell("cat '" FIXTURES "hone.db' > hone.db");
    return 0;
}

static bool is_among(const cJSON *member, const char *const *names, size_t count)
{
    return member->string && hone_name_index(member->string, names, count) >= 0;
}

/* Operations are paired by name, since a new one may come anywhere in their list. */
static const cJSON *counterpart(const cJSON *list, const cJSON *then, int index)
{
    const cJSON *item;
    if (!hone_json_get(then, "builtin"))
        return cJSON_GetArrayItem(list, index);
    cJSON_ArrayForEach (item, list)
        if (hone_json_is(item, "op", text_at(then, "op")) && hone_json_is(item, "name", text_at(then, "name")))
            return item;
    return NULL;
}

/* `now` must have all of `then`, and may have more members. Without `values`, a null stands for anything unknown. */
static void assert_covers(const cJSON *now, const cJSON *then, bool values, const char *path)
{
    const cJSON *part;
    values &= !is_among(then, unsettled, HONE_COUNT(unsettled));
    if (!now)
        give_up("%s is gone", path);
    if (!values && (cJSON_IsNull(now) || cJSON_IsNull(then)))
        return;
    bool same_type = cJSON_IsBool(then) ? cJSON_IsBool(now) : now->type == then->type;
    bool same_value = cJSON_IsArray(then) ? cJSON_GetArraySize(now) == cJSON_GetArraySize(then)
                                          : cJSON_IsObject(then) || cJSON_Compare(now, then, true);
    if (!same_type || (values && !same_value))
        give_up("%s was %s, and is %s", path, print_json(then), print_json(now));
    if (!values && is_among(then, maps, HONE_COUNT(maps)))
        return;
    int index = 0;
    cJSON_ArrayForEach (part, then) {
        if (cJSON_IsObject(then))
            assert_covers(cJSON_GetObjectItemCaseSensitive(now, part->string), part, values,
                          format("%s.%s", path, part->string));
        else
            assert_covers(counterpart(now, part, index), part, values, format("%s[%d]", path, index));
        index++;
    }
}

/* A request that has `progress` in place of a reply is left waiting on a connection of its own. */
static const cJSON *play(struct wire *wire, const cJSON *step)
{
    struct hone_error err;
    if (hone_json_get(step, "command"))
        return parse_json(expect_hone((int)integer_at(step, "status"), "%s", text_at(step, "command"))->out);
    wire = hone_json_get(step, "progress") ? wire_open() : wire;
    assert_int_equal(hone_line_send(wire->fd, json_at(step, "request"), &err), HONE_OK);
    if (!hone_json_get(step, "progress"))
        return wire_reply(wire);
    for (const cJSON *message; (message = wire_receive(wire));)
        if (hone_json_get(json_at(message, "params"), "best"))
            return message;
    give_up("no progress came");
}

static void the_transcript_gets_the_same_replies(void **state)
{
    char *rest = read_file(FIXTURES "transcript.jsonl");
    int steps = 0;
    expect_hone(0, "status");
    struct wire *wire = wire_open();
    for (const char *line; (line = strsep(&rest, "\n")) && line[0];) {
        const cJSON *step = parse_json(line), *progress = hone_json_get(step, "progress");
        assert_covers(play(wire, step), progress ? progress : json_at(step, "reply"),
                      strcmp(text_at(step, "same"), "values") == 0, format("line %d: reply", ++steps));
    }
    assert_true(steps > 0);
}

static const char *first_cell(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK || sqlite3_step(statement) != SQLITE_ROW)
        give_up("%s: %s", sql, sqlite3_errmsg(db));
    const unsigned char *text = sqlite3_column_text(statement, 0);
    const char *cell = format("%s", text ? (const char *)text : "");
    sqlite3_finalize(statement);
    return cell;
}

static void the_views_keep_every_row_and_column(void **state)
{
    struct hone_error err;
    sqlite3 *released;
    shell("cp hone.db released.db");
    struct hone_store *store = hone_store_open("hone.db", &err);
    if (!store)
        give_up("%s", err.message);
    hone_store_close(store);
    assert_int_equal(sqlite3_open("released.db", &released), SQLITE_OK);
    char *views =
        format("%s", first_cell(released, "SELECT group_concat(name) FROM sqlite_schema WHERE type = 'view'"));
    for (const char *view; (view = strsep(&views, ","));) {
        const char *columns = first_cell(
            released, format("SELECT group_concat('v.[' || name || ']') FROM pragma_table_info('%s')", view));
        const char *rows = format("SELECT group_concat(line, char(10))"
                                  " FROM (SELECT json_array(%s) AS line FROM %s v ORDER BY 1)",
                                  columns, view);
        assert_string_not_equal(first_cell(released, rows), "");
        assert_string_equal(query("%s", rows), first_cell(released, rows));
    }
    sqlite3_close(released);
    assert_string_equal(query("PRAGMA integrity_check"), "ok");
}

static void the_store_can_be_merged(void **state)
{
    static const char contents[] =
        "SELECT (SELECT group_concat(config) FROM (SELECT config FROM answer_list ORDER BY 1))"
        " || (SELECT count(*) FROM trial_list) || (SELECT config FROM pin_list)";
    const char *before = query(contents);
    assert_string_not_equal(before, "");
    shell("mv hone.db released.db; rm -f hone.db-wal hone.db-shm");
    expect_hone(0, "merge released.db");
    assert_string_equal(query(contents), before);
}

/* The daemon, which upgrades a store, must not replace the listing of devices before the program has read it. */
static void the_program_prints_the_same(void **state)
{
    struct hone_error err;
    hone_store_close(hone_store_open("hone.db", &err));
    assert_string_equal(shell("cc -std=c99 " FLAGS " '" FIXTURES "program.c' -o program -lOpenCL"
                              " -L'" HONE_BUILD_DIR "' -l:libhone.so.0\n"
                              "LD_LIBRARY_PATH='" HONE_BUILD_DIR "' ./program"),
                        read_file(FIXTURES "program.txt"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_transcript_gets_the_same_replies, restore, home_teardown),
        cmocka_unit_test_setup_teardown(the_views_keep_every_row_and_column, restore, home_teardown),
        cmocka_unit_test_setup_teardown(the_store_can_be_merged, restore, home_teardown),
        cmocka_unit_test_setup_teardown(the_program_prints_the_same, restore, home_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
