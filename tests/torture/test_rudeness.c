/* Clients that never read, stop halfway or vanish hold nobody up, and hold little. */
#include "core/random.h"
#include "proto/rpc.h"
#include "tests/support/campaign.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define REQUEST(method, params) "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"" method "\",\"params\":" params "}\n"
#define BEST REQUEST("best", "{\"op\":\"gemm\",\"device\":\"sim:910b2\",\"shape\":{\"m\":16,\"n\":64,\"k\":64}}")
#define WATCH REQUEST("watch", "{\"job\":3}")

#define LARGE (40 << 20)
#define HOARDERS 10

/* Repeats `request` until the socket is full, and returns how often it went in. */
static size_t flood(const struct wire *wire, const char *request)
{
    size_t count = 0;
    while (send(wire->fd, request, strlen(request), MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)strlen(request))
        count++;
    return count;
}

static void vanish(struct wire *wire)
{
    close(wire->fd);
    wire->fd = -1;
}

/* There are more of each kind than the daemon has threads. Job 2 outlasts the test, so that job 3 stays queued. */
static void rude_clients_hold_nobody_up(void **state)
{
    static const char *const requests[] = { BEST, WATCH, REQUEST("ops", "{}"), REQUEST("watch", "{\"job\":2}"), "?\n" };
    uint64_t random = campaign_seed();
    pid_t daemon = daemon_pid();
    struct wire *polite = wire_open();
    await_done(polite, submit_over(polite, simulated_job(16, 1, 1)));
    assert_int_equal(submit_over(polite, simulated_job(17, 2000, 0)), 2);
    assert_int_equal(submit_over(polite, simulated_job(16, 1, 2)), 3);
    long before = memory_kib(daemon, "RssAnon"), rounds = scaled(20, 100);
    for (long i = 0; i < rounds; i++) {
        const char *request = requests[hone_random_below(&random, HONE_COUNT(requests))];
        struct wire *deaf = wire_open(), *stalled = wire_open(), *fleeting = wire_open();
        assert_true(flood(deaf, request) > 0);
        wire_send(stalled, "%.*s", (int)hone_random_below(&random, strlen(request)), request);
        wire_send(fleeting, "%s%.*s", request, (int)hone_random_below(&random, strlen(request)), request);
        vanish(fleeting);
        wire_send(polite, BEST);
        assert_string_equal(text_at(wire_reply(polite), "result.match"), "exact");
    }
    await_done(polite, submit_over(polite, format("{'priority':1,%s", simulated_job(8, 1, 20) + 1)));
    long growth = memory_kib(daemon, "RssAnon") - before;
    report("%ld clients that never read and %ld with half a line hold %ld KiB\n", rounds, rounds, growth);
    assert_true(IS_SANITIZED || growth < 8192 + 512 * rounds);
    close_wires();
    wait_until(count_descriptors(daemon) < 32);
    assert_string_equal(job_state(3), "queued");
}

static void a_client_that_reads_late_gets_every_reply(void **state)
{
    daemon_pid();
    struct wire *late = wire_open();
    size_t count = flood(late, REQUEST("ops", "{\"op\":\"gemm/quant\"}"));
    assert_int_equal(shutdown(late->fd, SHUT_WR), 0);
    expect_hone(0, "jobs");
    for (size_t i = 0; i < count; i++)
        assert_true(size_at(wire_reply(late), "result.ops") > 0);
    assert_null(wire_receive(late));
}

/* The daemon neither reads from these nor has anything to write to them. */
static void watchers_that_vanish_unheard_are_let_go(void **state)
{
    pid_t daemon = daemon_pid(), workers[MAX_CHILDREN];
    struct wire *polite = wire_open();
    for (int job = 1; job <= 3; job++)
        submit_over(polite, simulated_job(16, 2000, 0));
    wait_until(strcmp(query("SELECT count(*) > 0 FROM trials"), "1") == 0);
    assert_int_equal(find_children(daemon, "hone-worker", workers), 1);
    size_t before = count_descriptors(daemon);
    struct wire *half_closed = wire_open(), *greedy = wire_open();
    wire_send(half_closed, WATCH);
    assert_int_equal(shutdown(half_closed->fd, SHUT_WR), 0);
    assert_string_equal(text_at(wire_receive(half_closed), "params.state"), "queued");
    for (int i = 0; i < 260; i++) {
        wire_send(greedy, WATCH);
        if (i < 256)
            assert_string_equal(text_at(wire_receive(greedy), "params.state"), "queued");
    }
    wire_call(polite, "status", "{}");
    vanish(half_closed);
    vanish(greedy);
    wait_until(count_descriptors(daemon) <= before);
    assert_string_equal(job_state(3), "queued");
}

/* A reply repeats its request's id, so a long id makes both long. */
static struct wire *send_large_request(const char *id, bool whole)
{
    struct wire *wire = wire_open();
    wire_send(wire, "{'jsonrpc':'2.0','method':'status','id':'");
    assert_int_equal(send(wire->fd, id, LARGE, MSG_NOSIGNAL), LARGE);
    if (whole) {
        wire_send(wire, "'}\n");
        wait_until(poll(&(struct pollfd){ wire->fd, POLLIN, 0 }, 1, 1000) == 1);
    }
    return wire;
}

static void hoards_are_bounded_at_the_expense_of_the_oldest(void **state)
{
    struct wire *hoarders[HOARDERS];
    pid_t daemon = daemon_pid();
    struct wire *modest = wire_open();
    const char *id = memset(kept_memory(LARGE), 'x', LARGE);
    wire_send(modest, "{'jsonrpc':'2.0','id':1,");
    for (int i = 0; i < HOARDERS; i++)
        hoarders[i] = send_large_request(id, i == 1 || (i % 2 && scaled(false, true)));
    long held = memory_kib(daemon, "RssAnon");
    report("%d clients that would hold %d MiB hold %ld MiB\n", HOARDERS, HOARDERS * (LARGE >> 20), held >> 10);
    assert_true(IS_SANITIZED || held < (HONE_MAX_HOARDED_BYTES + LARGE) >> 10);

    assert_contains(text_at(wire_reply(hoarders[0]), "error.message"), "256 MiB");
    assert_null(wire_receive(hoarders[1]));
    wire_send(hoarders[HOARDERS - 2], "'}\n");
    assert_int_equal(strlen(text_at(wire_reply(hoarders[HOARDERS - 2]), "id")), LARGE);
    wire_send(modest, "'method':'status'}\n");
    assert_int_equal(integer_at(wire_reply(modest), "result.pid"), daemon);
}

static void a_few_bytes_after_a_long_line_keep_none_of_its_memory(void **state)
{
    pid_t daemon = daemon_pid();
    struct wire *wire = wire_open();
    assert_int_equal(send(wire->fd, memset(kept_memory(LARGE), ' ', LARGE), LARGE, MSG_NOSIGNAL), LARGE);
    wire_send(wire, "\n" REQUEST("status", "{}") "{'jsonrpc':'2.0',");
    assert_int_equal(integer_at(wire_reply(wire), "result.pid"), daemon);
    assert_true(IS_SANITIZED || memory_kib(daemon, "RssAnon") < (LARGE / 2) >> 10);
    wire_send(wire, "'id':2,'method':'jobs'}\n");
    assert_int_equal(integer_at(wire_reply(wire), "id"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        campaign_test(rude_clients_hold_nobody_up),
        campaign_test(a_client_that_reads_late_gets_every_reply),
        campaign_test(watchers_that_vanish_unheard_are_let_go),
        campaign_test(hoards_are_bounded_at_the_expense_of_the_oldest),
        campaign_test(a_few_bytes_after_a_long_line_keep_none_of_its_memory),
    };
    return cmocka_run_group_tests_name("rudeness", tests, NULL, NULL);
}
