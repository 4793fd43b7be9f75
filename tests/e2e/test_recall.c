/* Answers that the daemon gives from memory are those that a lookup in the store gives. */
#include "answers/answer.h"
#include "answers/reader.h"
#include "core/random.h"
#include "daemon/answer_table.h"
#include "daemon/recall.h"
#include "tests/support/kernels.h"
#include "tests/support/wire.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIM "'op':'gemm','device':'sim:910b2'"
#define SHAPES 24

static struct wire *connect_to_daemon(void)
{
    daemon_pid();
    return wire_open();
}

static const cJSON *result_of(struct wire *wire, const char *method, const char *params)
{
    return json_at(wire_call(wire, method, params), "result");
}

static char *gemm_shape(uint64_t index)
{
    return format("'shape':{'m':%d,'n':%d,'k':64}", 16 + 16 * (int)(index % 6), 32 << (index / 6));
}

static const cJSON *gemm_params(uint64_t index)
{
    return parse_json(quoted(format("{" SIM ",%s}", gemm_shape(index))));
}

static int64_t first_problem(void)
{
    return strtoll(query("SELECT min(id) FROM problems"), NULL, 10);
}

static void tune(struct wire *wire, const char *members)
{
    long long job = integer_at(result_of(wire, "submit", format("{%s}", members)), "job");
    assert_string_equal(text_at(result_of(wire, "watch", format("{'job':%lld}", job)), "state"), "done");
}

static void tune_first_shapes(struct wire *wire, uint64_t count, const char *tensors)
{
    const char *problems = "";
    for (uint64_t i = 0; i < count; i++)
        problems = format("%s%s{%s,'tensors':{%s}}", problems, i ? "," : "", gemm_shape(i), tensors);
    tune(wire, format(SIM ",'trials':3,'strategy':'random','problems':[%s]", problems));
}

static char *look_up(const struct hone_catalog *catalog, const char *params)
{
    struct hone_error err;
    cJSON *answer = hone_answer_look_up(catalog, parse_json(quoted(params)), &err);
    return print_json(keep_json(answer ? answer : hone_error_to_json(&err)));
}

static void open_reader(struct hone_catalog *catalog)
{
    struct hone_error err;
    assert_int_equal(hone_reader_open(catalog, "hone.db", &err), HONE_OK);
}

static void expect_the_stored_answer(struct wire *wire, const struct hone_catalog *catalog, const char *params)
{
    const cJSON *reply = wire_call(wire, "best", params), *result = hone_json_get(reply, "result");
    assert_string_equal(print_json(result ? result : json_at(reply, "error")), look_up(catalog, params));
}

static const char *random_question(uint64_t *random)
{
    const char *shape = gemm_shape(hone_random_below(random, SHAPES));
    switch (hone_random_below(random, 8)) {
    case 0:
        return format("{%s , 'device':'sim:910b2',\t'op':'gemm'}", shape);
    case 1:
        return format("{" SIM ",%s,'tensors':{'B':'fp16:column'}}", shape);
    case 2:
        return format("{'op':'gemm','device':'sim:910b3',%s}", shape);
    case 3:
        return format("{" SIM ",'shape':{'m':%d,'n':32,'k':64}}", (int)hone_random_below(random, 3) * 16 - 16);
    default:
        return format("{" SIM ",%s}", shape);
    }
}

static void change_something(struct wire *wire, uint64_t *random)
{
    const char *shape = gemm_shape(hone_random_below(random, SHAPES));
    uint64_t kind = hone_random_below(random, 6);
    if (kind == 0)
        result_of(wire, "pin",
                  format("{" SIM ",%s,'config':{'l1_m':%d,'l1_n':64,'l1_k':64,'l0_k':32,'swizzle_offset':1,"
                         "'swizzle_dir':0}}",
                         shape, 16 << hone_random_below(random, 3)));
    else if (kind == 1 && query("SELECT count(*) FROM pins")[0] != '0')
        result_of(wire, "unpin",
                  format("{" SIM ",'shape':%s}", query("SELECT shape FROM problems JOIN pins ON problem_id = id")));
    else
        tune(wire, format(SIM ",'space':'wide','trials':40,'seed':%d,'problems':[{%s}]",
                          (int)hone_random_below(random, 1000), shape));
}

static void answers_follow_every_change_at_once(void **state)
{
    struct wire *asker = connect_to_daemon(), *changer = wire_open();
    struct hone_catalog catalog;
    uint64_t random = 1;
    tune_first_shapes(changer, SHAPES - 6, "");
    tune_first_shapes(changer, 6, "'B':'fp16:column'");
    open_reader(&catalog);
    for (int round = 0; round < 30; round++) {
        for (int ask = 0; ask < 120; ask++)
            expect_the_stored_answer(asker, &catalog, random_question(&random));
        change_something(changer, &random);
    }
    hone_reader_close(&catalog);
}

static int count_recalled(struct hone_recall *recall, uint64_t shapes)
{
    struct hone_lesson lesson;
    int count = 0;
    for (uint64_t i = 0; i < shapes; i++)
        count += hone_recall_find(recall, gemm_params(i), &lesson) != NULL;
    return count;
}

static void ask_until_recalled(struct hone_recall *recall, uv_loop_t *loop)
{
    struct hone_lesson lesson;
    for (int asks = 0; !hone_recall_find(recall, gemm_params(0), &lesson); asks++) {
        assert_in_range(asks, 0, 100000);
        lesson.exact_params = cJSON_Duplicate(gemm_params(0), true);
        hone_recall_learn(recall, &lesson);
        uv_run(loop, UV_RUN_DEFAULT);
    }
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    uv_close(handle, NULL);
}

static void a_new_winner_leaves_the_other_answers_in_memory(void **state)
{
    struct hone_daemon daemon = { 0 };
    uv_loop_t loop;
    tune_first_shapes(connect_to_daemon(), SHAPES, "");
    open_reader(&daemon.catalog);
    uv_loop_init(&loop);
    struct hone_recall *recall = hone_recall_new(&daemon, &loop);
    ask_until_recalled(recall, &loop);
    assert_int_equal(count_recalled(recall, SHAPES), SHAPES);
    hone_recall_changed(recall, first_problem());
    assert_int_equal(count_recalled(recall, 1), 0);
    assert_int_equal(count_recalled(recall, SHAPES), SHAPES - 1);

    hone_recall_changed(recall, 0);
    assert_int_equal(count_recalled(recall, SHAPES), 0);
    ask_until_recalled(recall, &loop);
    for (int64_t change = 0; change < 100000; change++) /* far more than it remembers */
        hone_recall_changed(recall, change ? 1000 : first_problem());
    assert_int_equal(count_recalled(recall, 1), 0);

    uv_walk(&loop, close_handle, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
    hone_recall_free(recall);
    hone_reader_close(&daemon.catalog);
}

static void write_registered(const char *constraint)
{
    write_operation("kernel void run(global float *out, global float *src, int mode)"
                    "{ out[get_global_id(0)] = 2 * src[get_global_id(0)]; }",
                    format("'params': {'MODE': [1, 2]}, 'flops': 'n', 'constraints': ['%s']," DOUBLING ITEM_PER_ELEMENT,
                           constraint));
}

static void a_new_version_of_an_operation_is_noticed(void **state)
{
    struct hone_catalog catalog;
    write_registered("MODE == 1");
    write_file("sizes.csv", "n\n1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n");
    tune_mine(0, "--shapes sizes.csv");
    struct wire *wire = wire_open();
    open_reader(&catalog);
    for (int version = 0; version < 2; version++) {
        for (int ask = 0; ask < 100; ask++)
            expect_the_stored_answer(wire, &catalog, format("{'op':'mine','shape':{'n':%d}}", 1 + ask % 14));
        assert_int_equal(integer_at(result_of(wire, "best", "{'op':'mine','shape':{'n':6}}"), "config.MODE"),
                         1 + version);
        write_registered("MODE == (2 if n == 6 else 1)");
        tune_mine(0, "n=1");
    }
    hone_reader_close(&catalog);
}

static void a_table_holds_the_unpinned_answers_of_its_family(void **state)
{
    struct wire *wire = connect_to_daemon();
    struct hone_catalog catalog;
    struct hone_error err;
    tune_first_shapes(wire, SHAPES - 2, "");
    tune_first_shapes(wire, SHAPES, "'B':'fp16:column'");
    result_of(wire, "pin", format("{" SIM ",%s}", gemm_shape(SHAPES - 3)));
    open_reader(&catalog);
    const cJSON *first = gemm_params(0);
    struct hone_table *table = hone_table_load(&catalog, first, SIZE_MAX, &err);
    hone_table_forget(table, first_problem());
    for (uint64_t i = 0; i < SHAPES; i++) {
        const char *params = format("{" SIM ",%s}", gemm_shape(i));
        const cJSON *answer = hone_table_answer(table, gemm_params(i));
        if (i == 0 || i >= SHAPES - 3)
            assert_null(answer);
        else
            assert_string_equal(print_json(answer), look_up(&catalog, params));
    }
    struct hone_table *cramped = hone_table_load(&catalog, first, hone_table_bytes(table) - 500, &err);
    assert_non_null(hone_table_answer(cramped, first));
    assert_true(hone_table_bytes(cramped) < hone_table_bytes(table));
    hone_table_free(cramped);
    hone_table_free(table);
    hone_reader_close(&catalog);
}

static void a_leading_dimension_that_is_dense_for_one_shape_is_not_for_the_next(void **state)
{
    struct hone_catalog catalog;
    struct hone_error err;
    const char *request = "{'op':'gemm','shape':{'m':4,'n':4,'k':%d},'attributes':{'lda':8}}";
    write_file("f.csv", "m,k\n4,8\n4,6\n5,8\n");
    expect_hone(0, "tune gemm n=4 --shapes f.csv " QUICK_GEMM);
    open_reader(&catalog);
    const cJSON *dense = parse_json(quoted(format(request, 8)));
    struct hone_table *table = hone_table_load(&catalog, dense, SIZE_MAX, &err);
    assert_non_null(hone_table_answer(table, dense));
    assert_null(hone_table_answer(table, parse_json(quoted(format(request, 6)))));
    hone_table_free(table);
    hone_reader_close(&catalog);
}

static struct hone_memo_key key_of(const char *params)
{
    return hone_memo_key(parse_json(quoted(params)), 0);
}

static void requests_are_told_apart_by_content_and_not_by_order(void **state)
{
    struct hone_memo_key key = key_of("{'op':'a','shape':{'m':1,'n':2},'attributes':{'g':[1,2],'x':true}}");
    static const char *const strangers[] = {
        "{'op':'b','shape':{'m':1,'n':2},'attributes':{'g':[1,2],'x':true}}",
        "{'op':'a','shape':{'m':1,'k':2},'attributes':{'g':[1,2],'x':true}}",
        "{'op':'a','shape':{'m':1,'n':2},'attributes':{'g':[2,1],'x':true}}",
        "{'op':'a','shape':{'m':1,'n':2},'attributes':{'g':[1,2],'x':1}}",
        "{'op':'a','shape':{'m':1,'n':2},'attributes':{'g':[1,2],'x':false}}",
        "{'op':'a','shape':{'m':1,'n':2,'n':2},'attributes':{'g':[1,2],'x':true}}",
        "{'op':'a','shape':{'m':1,'n':2},'tensors':{'g':[1,2],'x':true}}",
    };
    for (size_t i = 0; i < HONE_COUNT(strangers); i++) {
        assert_int_not_equal(key_of(strangers[i]).request, key.request);
        assert_int_not_equal(key_of(strangers[i]).family, key.family);
    }
    struct hone_memo_key transposed = key_of("{'op':'a','shape':{'m':2,'n':1},'attributes':{'g':[1,2],'x':true}}");
    assert_int_not_equal(transposed.request, key.request);
    assert_int_equal(transposed.family, key.family);
    assert_int_equal(key_of("{'attributes':{'x':true,'g':[1,2]}, 'shape':{'n':2.0,'m':1},'op':'a'}").request,
                     key.request);
}

static void a_remembered_miss_is_counted_each_time(void **state)
{
    struct wire *wire = connect_to_daemon();
    for (int ask = 0; ask < 50; ask++)
        result_of(wire, "best", format("{" SIM ",%s}", gemm_shape(0)));
    assert_int_equal(integer_at(result_of(wire, "misses", "{}"), "misses.0.count"), 50);
}

/* The client writes from a process of its own, since the replies fill the socket long before the requests end. */
static void pipelined_replies_keep_their_order_and_ids(void **state)
{
    enum { REQUESTS = 3000 };
    struct wire *wire = connect_to_daemon();
    tune_first_shapes(wire, SHAPES / 2, "");
    pid_t writer = fork();
    for (int id = 0; writer == 0 && id < REQUESTS; id++) {
        const char *request = id % 97 == 0 ? "'method':'status'"
                                           : format("'method':'best','params':{" SIM ",%s%*s}",
                                                    gemm_shape((uint64_t)id % SHAPES), id % 101 ? 0 : 5000, "");
        wire_send(wire, "{'jsonrpc':'2.0',%s}\n{'jsonrpc':'2.0','id':'\\'%d',%s}\n", request, id, request);
    }
    if (writer == 0)
        _exit(shutdown(wire->fd, SHUT_WR) != 0);
    usleep(200000);
    for (int id = 0; id < REQUESTS; id++) {
        const cJSON *reply = wire_reply(wire);
        assert_string_equal(text_at(reply, "id"), format("\"%d", id));
        if (id % 97)
            assert_int_equal(integer_at(reply, "result.shape.m"), 16 + 16 * (id % 6));
    }
    assert_null(wire_receive(wire));
    assert_int_equal(waitpid(writer, NULL, 0), writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(answers_follow_every_change_at_once),
        home_test(a_new_winner_leaves_the_other_answers_in_memory),
        home_test(a_new_version_of_an_operation_is_noticed),
        home_test(a_table_holds_the_unpinned_answers_of_its_family),
        home_test(a_leading_dimension_that_is_dense_for_one_shape_is_not_for_the_next),
        cmocka_unit_test_teardown(requests_are_told_apart_by_content_and_not_by_order, release_kept),
        home_test(a_remembered_miss_is_counted_each_time),
        home_test(pipelined_replies_keep_their_order_and_ids),
    };
    return cmocka_run_group_tests_name("recall", tests, NULL, NULL);
}
