/* Counting and listing misses, asked over the socket or left on the board by a program. */
#include "proto/board.h"
#include "store/misses.h"
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define SIM " --device sim:910b2"
#define ON_SIM(m) "{'op': 'gemm', 'device': 'sim:910b2', 'shape': {'m': " m ", 'n': 64, 'k': 64}}"

static struct hone_board *open_board(void)
{
    struct hone_error err;
    struct hone_board *board = hone_board_open("hone.board", &err);
    if (!board)
        give_up("%s", err.message);
    return board;
}

static void count(struct hone_board *board, const char *request, int times)
{
    const char *text = quoted(request);
    struct hone_board_key key = hone_board_key(text, strlen(text));
    while (times-- > 0)
        hone_board_count(board, &key);
}

static void ask(const char *problem, int times)
{
    while (times-- > 0)
        expect_hone(0, "best %s", problem);
}

/* "m:count …", in the order listed. */
static const char *listed(const char *filter)
{
    const char *text = "";
    const cJSON *miss, *misses = json_at(hone_json("misses %s", filter), "misses");
    cJSON_ArrayForEach (miss, misses)
        text =
            format("%s%s%lld:%lld", text, text[0] ? " " : "", integer_at(miss, "shape.m"), integer_at(miss, "count"));
    return text;
}

static void spellings_of_one_problem_are_one_miss(void **state)
{
    assert_contains(expect_hone(0, "misses")->err, "there are no misses");
    ask("gemm m=64 n=32 k=16" SIM, 2);
    ask("gemm/basic K=16 N=32 M=64 A=fp16:row --explain" SIM, 1);
    ask("gemm m=64 n=32 k=16 B=fp16:column" SIM, 1);
    ask("gemm m=64 n=32 k=16 --device sim:910b4", 1);
    expect_hone(2, "best gemm m=64" SIM);

    const cJSON *result = hone_json("misses"), *first = json_at(result, "misses.0");
    assert_string_equal(listed(""), "64:3 64:1 64:1");
    assert_string_equal(text_at(first, "op"), "gemm/basic");
    assert_string_equal(text_at(first, "tensors.B"), "fp16:row");
    assert_string_equal(text_at(first, "device"), "sim:910b2");
    assert_string_equal(text_at(first, "match"), "default");
    assert_true(strcmp(text_at(first, "first"), "2025") > 0);
    assert_true(strcmp(text_at(first, "first"), text_at(first, "last")) <= 0);
    assert_int_equal(integer_at(result, "dropped"), 0);
    assert_contains(expect_hone(0, "misses")->out, "m=64 n=32 k=16");
    assert_string_equal(query("SELECT count FROM miss_list"), "3");
}

static void the_order_is_by_calls_cost_and_room_to_gain(void **state)
{
    ask("gemm m=16 n=16 k=16" SIM, 3);
    ask("gemm m=2048 n=2048 k=512" SIM, 1);
    ask("gemm m=2000 n=2048 k=512 B=fp16:column" SIM, 1);
    assert_string_equal(listed(""), "2048:1 2000:1 16:3");
    ask("gemm m=2000 n=2048 k=512 B=fp16:column" SIM, 1);
    assert_string_equal(listed(""), "2000:2 2048:1 16:3");

    double ns = (double)integer_at(hone_json("tune gemm m=1984 n=2048 k=512 B=fp16:column --trials 2" SIM),
                                   "results.0.time_ns");
    assert_string_equal(listed(""), "2048:1 2000:2 16:3");
    const cJSON *borrower = json_at(hone_json("misses"), "misses.1");
    assert_string_not_equal(text_at(borrower, "match"), "default");
    assert_in_range(integer_at(borrower, "estimated_time_ns"), (uintmax_t)ns, (uintmax_t)(1.02 * ns));
}

static void an_exact_answer_or_a_pin_ends_a_miss(void **state)
{
    ask("gemm m=64 n=64 k=64" SIM, 2);
    ask("gemm m=96 n=64 k=64" SIM, 1);
    expect_hone(0, "tune gemm m=64 n=64 k=64 --trials 2" SIM);
    ask("gemm m=64 n=64 k=64" SIM, 1);
    assert_string_equal(listed(""), "96:1");
    expect_hone(0, "pin gemm m=96 n=64 k=64" SIM);
    assert_string_equal(listed(""), "");
    assert_string_equal(query("SELECT count(*) FROM misses"), "0");
}

static void filters_select_what_is_listed_and_cleared(void **state)
{
    ask("gemm m=64 n=64 k=64" SIM, 1);
    ask("gemm m=32 n=64 k=64 --device sim:910b4", 1);
    ask("gemm/optimized m=16 n=64 k=64" SIM, 1);
    assert_string_equal(listed("gemm/optimized"), "16:1");
    assert_string_equal(listed("gemm" SIM), "64:1");
    assert_contains(expect_hone(2, "misses gem")->err, "did you mean");
    assert_contains(expect_hone(2, "misses --device sim:910b9")->err, "sim:910b9");

    assert_int_equal(integer_at(hone_json("misses --clear" SIM), "cleared"), 2);
    assert_string_equal(listed(""), "32:1");
    ask("gemm m=8 n=8 k=8" SIM, 1);
    assert_string_equal(listed(SIM), "8:1");
    expect_hone(0, "tune gemm m=8 n=8 k=8 --trials 1" SIM);
    assert_contains(expect_hone(0, "misses --clear")->out, "Forgot 1 ");
    assert_string_equal(listed(""), "");
}

static void misses_wait_on_the_board_for_a_daemon(void **state)
{
    struct hone_board *board = open_board();
    uint64_t generation = hone_board_generation(board);
    count(board, ON_SIM("64"), 1000);
    daemon_pid();
    assert_int_not_equal(hone_board_generation(board), generation);
    wait_until(strcmp(query("SELECT count FROM misses"), "1000") == 0);

    count(board, ON_SIM("64"), 5);
    expect_hone(0, "stop");
    assert_string_equal(query("SELECT count FROM misses"), "1005");

    count(board, ON_SIM("32"), 7);
    assert_int_equal(unlink("hone.db"), 0);
    assert_string_equal(listed(""), "32:7");

    generation = hone_board_generation(board);
    expect_hone(0, "tune gemm m=32 n=64 k=64 --trials 1" SIM);
    assert_int_not_equal(hone_board_generation(board), generation);
    hone_board_close(board);
}

static void a_crowded_board_calls_the_daemon(void **state)
{
    struct hone_board *board = open_board();
    assert_string_equal(listed(""), "");
    for (int m = 1; m <= HONE_BOARD_SHORT_CAPACITY / 2; m++)
        count(board, format(ON_SIM("%d"), m), 1);
    hone_board_tend(board);
    wait_until(strtol(query("SELECT count(*) FROM misses"), NULL, 10) == HONE_BOARD_SHORT_CAPACITY / 2);
    hone_board_close(board);
}

static void nonsense_on_the_board_is_dropped_and_shown(void **state)
{
    static const char *const nonsense[] = {
        "",
        "{'op': ",
        "[1]",
        "{'op': 7}",
        "{'op': 'nothing'}",
        "{'op': 'gemm', 'shape': [1, 2, 3]}",
        "{'op': 'gemm', 'shape': {'m': -1, 'n': 1, 'k': 1}}",
        "{'op': 'gemm', 'device': 'sim:none', 'shape': {'m': 1, 'n': 1, 'k': 1}}",
    };
    struct hone_board *board = open_board();
    for (size_t i = 0; i < HONE_COUNT(nonsense); i++)
        count(board, nonsense[i], 2);
    count(board, format("{'operations': [%s], 'shape': {'n': 8}}", read_file("twice.json")), 2);
    count(board, ON_SIM("64"), 1);
    hone_board_close(board);

    assert_string_equal(listed(""), "64:1");
    assert_contains(expect_hone(0, "misses")->err, format("%zu lookups went uncounted", 2 * HONE_COUNT(nonsense) + 2));
    expect_hone(0, "misses --clear");
    assert_int_equal(integer_at(hone_json("misses"), "dropped"), 0);
}

static void the_daemon_mends_or_follows_its_board(void **state)
{
    assert_int_equal(symlink("twice.cl", "hone.board"), 0);
    ask("gemm m=64 n=64 k=64" SIM, 1);
    assert_string_equal(listed(""), "64:1");
    assert_contains(read_file("twice.cl"), "__kernel");

    assert_int_equal(unlink("hone.board"), 0);
    struct hone_board *board = open_board();
    count(board, ON_SIM("64"), 2);
    hone_board_close(board);
    assert_string_equal(listed(""), "64:3");

    expect_hone(0, "stop");
    write_file("hone.board", "something else");
    ask("gemm m=64 n=64 k=64" SIM, 1);
    assert_string_equal(listed(""), "64:4");
}

static void no_miss_over_the_socket_is_lost(void **state)
{
    enum { ROWS = 10000, GROUPS = 256 };
    FILE *file = fopen("shapes.csv", "w");
    fputs("m,n,k\n", file);
    for (int m = 1; m <= ROWS; m++)
        fprintf(file, "%d,64,64\n", m);
    assert_int_equal(fclose(file), 0);
    expect_hone(0, "best gemm --shapes shapes.csv" SIM);

    /* The board has few slots for requests of this length, and none for those that bring their operation. */
    ask("twice.json n=64", 2);
    char *list = kept_memory(5 * (size_t)GROUPS + 1);
    for (int i = 0; i < GROUPS; i++)
        sprintf(list + 5 * i, "%4d%s", i + 1, i + 1 < GROUPS ? "," : "");
    struct wire *wire = wire_open();
    for (int i = 0; i < 30; i++)
        json_at(wire_call(wire, "best",
                          format("{'op': 'gemm/grouped', 'device': 'sim:910b2', 'shape': {'m': 16, 'n': 16, 'k': %d},"
                                 " 'attributes': {'group_list': [%s]}}",
                                 GROUPS, list)),
                "result");
    assert_string_equal(listed("gemm/grouped"), "16:30");
    assert_string_equal(query("SELECT count(*) || ' ' || sum(count) FROM misses"), "10002 10032");
    assert_string_equal(query("SELECT count FROM dropped_misses"), "0");
}

static void the_store_keeps_the_recent_and_valuable(void **state)
{
    struct hone_error err;
    struct hone_store *store = hone_store_open("hone.db", &err);
    cJSON *changes = keep_json(cJSON_CreateArray());
    int64_t device;
    assert_int_equal(hone_store_device(store, &(struct hone_device_info){ .backend = "sim" }, &device, &err), HONE_OK);
    for (int i = 0; i < HONE_MAX_MISSES + 3; i++) {
        bool forgotten = i == HONE_MAX_MISSES;
        cJSON_AddItemToArray(
            changes,
            cJSON_Parse(quoted(format("{'op': 'a/b', 'key': '%d', 'shape': {}, 'tensors': {}, 'attributes': {},"
                                      " 'device_row': %d, 'count': 2, 'last': %lld, 'match': 'default',"
                                      " 'saving_ns': %d}",
                                      i, (int)device, forgotten ? 0 : (long long)time(NULL), i))));
    }
    assert_int_equal(hone_store_change_misses(store, changes, 1, 0, &err), HONE_OK);
    hone_store_close(store);
    assert_string_equal(
        query("SELECT count(*) || ' ' || min(key + 0) || ' ' || sum(key = '%d') FROM misses", HONE_MAX_MISSES),
        format("%d 2 0", HONE_MAX_MISSES));
    assert_string_equal(query("SELECT count FROM dropped_misses"), "6");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(spellings_of_one_problem_are_one_miss),
        home_test(the_order_is_by_calls_cost_and_room_to_gain),
        home_test(an_exact_answer_or_a_pin_ends_a_miss),
        home_test(filters_select_what_is_listed_and_cleared),
        home_test(misses_wait_on_the_board_for_a_daemon),
        home_test(a_crowded_board_calls_the_daemon),
        job_test(nonsense_on_the_board_is_dropped_and_shown),
        job_test(the_daemon_mends_or_follows_its_board),
        job_test(no_miss_over_the_socket_is_lost),
        home_test(the_store_keeps_the_recent_and_valuable),
    };
    return cmocka_run_group_tests_name("misses", tests, NULL, NULL);
}
