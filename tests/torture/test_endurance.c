/* Long work leaves the daemon's memory and descriptors as they were once its caches had filled. */
#include "core/random.h"
#include "tests/support/campaign.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define ROUNDS 10
#define WARMING_ROUNDS 3
#define SLACK_KIB 2048 /* less than the smallest allocation for each trial after the warming */
#define PIPELINED 100

struct footprint {
    long memory_kib;
    size_t descriptors;
};

static struct footprint footprint_of(pid_t daemon)
{
    return (struct footprint){ memory_kib(daemon, "RssAnon"), count_descriptors(daemon) };
}

/* Sockets that clients have closed may take the daemon a moment. */
static void expect_flat(pid_t daemon, struct footprint warm, const char *work)
{
    wait_until(count_descriptors(daemon) <= warm.descriptors);
    struct footprint last = footprint_of(daemon);
    report("%s: from %ld KiB and %zu descriptors to %ld KiB and %zu\n", work, warm.memory_kib, warm.descriptors,
           last.memory_kib, last.descriptors);
    if (!IS_SANITIZED && last.memory_kib > warm.memory_kib + SLACK_KIB)
        give_up("%s took the daemon from %ld KiB to %ld", work, warm.memory_kib, last.memory_kib);
}

static void trials_leave_nothing_behind(void **state)
{
    const int problems = (int)scaled(1, 20), trials = (int)scaled(20, 500);
    struct footprint warm = { 0 };
    pid_t daemon = daemon_pid();
    struct wire *wire = wire_open();
    for (int round = 1; round <= ROUNDS; round++) {
        await_done(wire, submit_over(wire, simulated_job(round * problems, problems, trials)));
        if (round == WARMING_ROUNDS)
            warm = footprint_of(daemon);
    }
    assert_string_equal(query("SELECT count(*) FROM trials"), format("%d", ROUNDS * problems * trials));
    expect_flat(daemon, warm, format("%d trials", ROUNDS * problems * trials));
}

/* Of a hundred queries, most are for tuned shapes or familiar misses. Two are new, one is explained and one is wrong.
 */
static int write_query(char *line, int position, uint64_t *random)
{
    int m = position < 2 ? 100 + (int)hone_random_below(random, 1000000) : 1 + (int)hone_random_below(random, 32);
    return sprintf(line,
                   "{\"jsonrpc\":\"2.0\",\"id\":%d,\"method\":\"best\",\"params\":{\"op\":\"gemm\",\"explain\":%s,"
                   "\"device\":\"sim:910b2\",\"shape\":{\"m\":%d,\"n\":64,\"k\":64}}}\n",
                   position, position == 2 ? "true" : "false", position == 3 ? -m : m);
}

/* Nothing is kept until the end of the test, as wire_reply() would. */
static void ask_batch(struct wire *wire, uint64_t *random)
{
    char requests[PIPELINED * 192];
    struct hone_error err;
    size_t length = 0;
    for (int i = 0; i < PIPELINED; i++)
        length += (size_t)write_query(requests + length, i, random);
    assert_int_equal(send(wire->fd, requests, length, MSG_NOSIGNAL), length);
    for (int i = 0; i < PIPELINED; i++) {
        cJSON *reply = hone_line_receive(&wire->lines, wire->fd, &err);
        bool right = hone_json_number(reply, "id", -1) == i && hone_json_get(reply, i == 3 ? "error" : "result");
        if (!right)
            give_up("query %d got %s", i, print_json(reply));
        cJSON_Delete(reply);
    }
}

static void queries_leave_nothing_behind(void **state)
{
    const long batches = scaled(2, 1000);
    uint64_t random = campaign_seed();
    struct footprint warm = { 0 };
    pid_t daemon = daemon_pid();
    await_done(wire_open(), submit_over(wire_open(), simulated_job(1, 16, 2)));
    for (int round = 1; round <= ROUNDS; round++) {
        for (long batch = 0; batch < batches; batch++) {
            close_wires();
            ask_batch(wire_open(), &random);
        }
        if (round == WARMING_ROUNDS)
            warm = footprint_of(daemon);
    }
    expect_flat(daemon, warm,
                format("%ld queries over %ld connections", ROUNDS * batches * PIPELINED, ROUNDS * batches));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        campaign_test(trials_leave_nothing_behind),
        campaign_test(queries_leave_nothing_behind),
    };
    return cmocka_run_group_tests_name("endurance", tests, NULL, NULL);
}
