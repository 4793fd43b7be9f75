/* libhone's lookups: where the answers come from, and what they hold. */
#include "tests/support/library.h"

#include <math.h>
#include <unistd.h>

#define TUNE_64 "tune gemm m=64 n=64 k=64 --trials 3 " ON_SIMULATOR

static void the_store_is_read_while_the_daemon_is_down(void **state)
{
    expect_hone(0, TUNE_64);
    const cJSON *expected = hone_json("best gemm m=64 n=64 k=64 " ON_SIMULATOR), *value;
    expect_hone(0, "stop");

    const struct hone_answer *answer = look_up(simulated, SIZES(64, 64, 64));
    assert_string_equal(answer->json, print_json(expected));
    assert_int_equal(answer->match, HONE_ANSWER_EXACT);
    assert_false(answer->stale);
    assert_int_equal(answer->time_ns, integer_at(expected, "time_ns"));
    assert_true(answer->has_tiling_key);
    assert_int_equal(answer->tiling_key, strtoull(text_at(expected, "tiling_key"), NULL, 16));
    assert_string_equal(answer->config_json, print_json(json_at(expected, "config")));
    assert_int_equal(answer->setting_count, size_at(expected, "config"));
    cJSON_ArrayForEach (value, json_at(expected, "config")) {
        assert_int_equal(hone_answer_setting(answer, value->string)->number, value->valueint);
        assert_string_equal(hone_answer_setting(answer, value->string)->text, print_json(value));
    }
    assert_null(hone_answer_setting(answer, "absent"));
    assert_null(answer->source);

    const struct hone_answer *near = look_up(simulated, SIZES(64, 64, 80));
    assert_int_equal(near->match, HONE_ANSWER_NEAREST);
    assert_true(near->distance > 0 && near->time_ns == 0);
    assert_int_not_equal(access("hone.sock", F_OK), 0);
}

static void a_later_store_and_each_new_winner_are_seen(void **state)
{
    struct hone_client *astray = hone_open("no/such/home", &fault);
    expect_fault(hone_look_up(prepare(astray, "gemm", "m n k", NULL), SIZES(1, 1, 1), &fault), HONE_FAULT_NOT_FOUND,
                 "no/such/home");
    assert_int_not_equal(access("no", F_OK), 0);
    hone_close(astray);

    assert_null(hone_look_up(simulated, SIZES(64, 64, 64), NULL));
    expect_hone(0, "devices");
    const struct hone_answer *before = look_up(simulated, SIZES(64, 64, 64));
    assert_ptr_equal(look_up(simulated, SIZES(64, 64, 64)), before);
    expect_hone(0, TUNE_64);
    assert_int_equal(look_up(simulated, SIZES(64, 64, 64))->match, HONE_ANSWER_EXACT);
    assert_int_equal(before->match, HONE_ANSWER_DEFAULT);

    expect_hone(0, "stop");
    assert_int_equal(unlink("hone.db"), 0);
    unlink("hone.db-wal");
    unlink("hone.db-shm");
    expect_hone(0, "devices");
    assert_int_equal(look_up(simulated, SIZES(64, 64, 64))->match, HONE_ANSWER_DEFAULT);
}

static void misses_are_counted_each_time_and_hits_never(void **state)
{
    expect_hone(0, TUNE_64);
    expect_hone(0, "stop");
    const struct hone_query *reordered = prepare(client, "gemm", "k, m", "{'device': 'sim:910b2', 'shape': {'n': 64}}");
    for (int i = 0; i < 20; i++) {
        look_up(simulated, SIZES(64, 64, 64));
        look_up(simulated, SIZES(64, 64, 96));
        look_up(reordered, SIZES(96, 64));
    }
    look_up(simulated, SIZES(64, 64, 9000));
    assert_int_equal(miss_count("k", 96), 40);
    assert_int_equal(miss_count("k", 9000), 1);
    assert_int_equal(miss_count("k", 64), 0);
}

/* As in a container that was given the socket, and perhaps the board, but no store that it can read. */
static void without_the_store_the_daemon_is_asked(void **state)
{
    expect_hone(0, "devices");
    for (int with_board = 0; with_board < 2; with_board++) {
        int64_t m = with_board ? 2048 : 32;
        const char *home = format("guest%d", with_board);
        write_file(format("%s/%s", home, with_board ? "hone.db" : "empty"), "not a database, to this reader");
        assert_int_equal(symlink("../hone.sock", format("%s/hone.sock", home)), 0);
        assert_true(!with_board || link("hone.board", format("%s/hone.board", home)) == 0);
        struct hone_client *guest = hone_open(home, &fault);
        const struct hone_query *asked = prepare(guest, "gemm", "m n k", "{'device': 'sim:910b2'}");

        for (int i = 0; i < 5; i++)
            assert_int_equal(look_up(asked, SIZES(m, 16, 16))->match, HONE_ANSWER_DEFAULT);
        assert_int_equal(miss_count("m", m), 5);
        expect_hone(0, "tune gemm m=%d n=16 k=16 --trials 1 " ON_SIMULATOR, (int)m);
        assert_int_equal(look_up(asked, SIZES(m, 16, 16))->match, HONE_ANSWER_EXACT);
        assert_contains(look_up(prepare(guest, "gemm", "m n k", NULL), SIZES(8, 8, 8))->source, "kernel");
        if (with_board) {
            expect_hone(0, "stop");
            expect_fault(hone_look_up(asked, SIZES(1, 2, 3), &fault), HONE_FAULT_IO, "no daemon can be asked");
        }
        hone_close(guest);
    }
}

static void an_answer_has_its_plan_and_outlives_its_client(void **state)
{
    expect_hone(0, "tune twice.json n=64 --strategy exhaustive --param VARIANT=1");
    struct hone_client *brief = hone_open(NULL, &fault);
    const struct hone_answer *answer = look_up(prepare(brief, "twice", "n", NULL), SIZES(64));
    hone_close(brief);
    assert_contains(answer->source, "#define VARIANT 1\n");
    assert_contains(answer->source, "__kernel void twice");
    assert_int_equal(answer->argument_count, 2);
    assert_string_equal(answer->arguments[1].name, "src");
    assert_int_equal(answer->arguments[1].kind, HONE_ARGUMENT_INPUT);
    assert_int_equal(answer->arguments[1].bytes, 256);
    assert_int_equal(answer->launch_count, 1);
    assert_string_equal(answer->launches[0].kernel, "twice");
    assert_int_equal(answer->launches[0].global[0], 64);
    assert_int_equal(answer->launches[0].arguments[1], 1);
    assert_lacks(answer->json, "__kernel");
}

static void a_command_has_a_config_but_no_plan(void **state)
{
    write_file("tool.json", quoted("{'kind': 'tool', 'shape': ['n'], 'params': {'STYLE': ['fast'], 'ON': [true]},"
                                   " 'command': {'run': ['true']}}"));
    expect_hone(0, "tune tool.json n=1");
    const struct hone_answer *answer = look_up(prepare(client, "tool", "n", NULL), SIZES(1));
    assert_string_equal(hone_answer_setting(answer, "STYLE")->text, "fast");
    assert_true(isnan(hone_answer_setting(answer, "STYLE")->number));
    assert_int_equal(hone_answer_setting(answer, "ON")->number, 1);
    assert_null(answer->source);
    assert_int_equal(answer->launch_count, 0);
}

static void bad_queries_are_named(void **state)
{
    expect_hone(0, "devices");
    expect_fault(hone_prepare(client, "gemm", "m n m", NULL, &fault), HONE_FAULT_INVALID, "'m' is named twice");
    expect_fault(hone_prepare(client, "gemm", "m=4", NULL, &fault), HONE_FAULT_INVALID, "'m=4' is not the name");
    expect_fault(hone_prepare(client, "gemm", "a b c d e f g h i j k l m n o p q", NULL, &fault), HONE_FAULT_INVALID,
                 "at most 16");
    expect_fault(hone_prepare(client, "gemm", "m", "{\"devise\": \"x\"}", &fault), HONE_FAULT_INVALID, "'device'");
    expect_fault(hone_prepare(client, "gemm", "m", "[", &fault), HONE_FAULT_INVALID, "not valid JSON");
    expect_fault(hone_prepare(NULL, "gemm", "m", NULL, &fault), HONE_FAULT_INVALID, "NULL");
    expect_fault(hone_look_up(simulated, NULL, &fault), HONE_FAULT_INVALID, "NULL");
    expect_fault(hone_look_up(simulated, SIZES(1, -1, 1), &fault), HONE_FAULT_INVALID, "the size n must");
    expect_fault(hone_look_up(simulated, SIZES(1, INT64_MAX, 1), &fault), HONE_FAULT_INVALID, "too large");
    expect_fault(hone_look_up(prepare(client, "gemm", "m n z", NULL), SIZES(1, 1, 1), &fault), HONE_FAULT_INVALID,
                 "'z'");
    expect_fault(hone_look_up(prepare(client, "gem", "m", NULL), SIZES(1), &fault), HONE_FAULT_NOT_FOUND, "gem");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        library_test(the_store_is_read_while_the_daemon_is_down),
        library_test(a_later_store_and_each_new_winner_are_seen),
        library_test(misses_are_counted_each_time_and_hits_never),
        library_test(without_the_store_the_daemon_is_asked),
        library_test(an_answer_has_its_plan_and_outlives_its_client),
        library_test(a_command_has_a_config_but_no_plan),
        library_test(bad_queries_are_named),
    };
    return cmocka_run_group_tests_name("libhone lookups", tests, NULL, NULL);
}
