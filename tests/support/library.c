#include "tests/support/library.h"

struct hone_client *client;
struct hone_query *simulated;
struct hone_fault fault;

static struct kept {
    struct hone_query *query;
    const struct hone_answer *answer;
    struct kept *earlier;
} * latest;

static void keep(struct kept item)
{
    if (!item.query && !item.answer)
        give_up("%s", fault.message);
    item.earlier = latest;
    latest = kept_memory(sizeof *latest);
    *latest = item;
}

struct hone_query *prepare(struct hone_client *owner, const char *op, const char *sizes, const char *more)
{
    keep((struct kept){ .query = hone_prepare(owner, op, sizes, more ? quoted(more) : NULL, &fault) });
    return latest->query;
}

const struct hone_answer *look_up(const struct hone_query *asked, const int64_t *sizes)
{
    keep((struct kept){ .answer = hone_look_up(asked, sizes, &fault) });
    return latest->answer;
}

int library_setup(void **state)
{
    /* A test program has the library linked in, and honed is not beside it. */
    if (job_setup(state) != 0 || !(client = hone_open(NULL, &fault)))
        return -1;
    set_variable("PATH", format("%s:%s", HONE_BUILD_DIR, getenv("PATH")));
    simulated = prepare(client, "gemm", "m n k", "{'device': 'sim:910b2'}");
    return 0;
}

int library_teardown(void **state)
{
    for (; latest; latest = latest->earlier) {
        hone_query_release(latest->query);
        hone_answer_release(latest->answer);
    }
    hone_close(client);
    return home_teardown(state);
}

void expect_fault(bool succeeded, int code, const char *text)
{
    assert_false(succeeded);
    assert_contains(fault.message, text);
    assert_int_equal(fault.code, code);
    fault = (struct hone_fault){ 0 };
}

long long miss_count(const char *name, long long size)
{
    const cJSON *miss, *misses = json_at(hone_json("misses"), "misses");
    cJSON_ArrayForEach (miss, misses)
        if (hone_json_number(json_at(miss, "shape"), name, 0) == (double)size)
            return integer_at(miss, "count");
    return 0;
}
