/* The socket and the C library, as docs/protocol.md promises them to other programs. */
#include "client/hone.h"
#include "proto/rpc.h"
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#include <dlfcn.h>
#include <sys/socket.h>

static struct wire *connect_to_new_daemon(void)
{
    daemon_pid();
    return wire_open();
}

static void a_socket_is_enough_to_tune(void **state)
{
    struct wire *wire = connect_to_new_daemon();
    wire_request(wire, 1, "submit",
                 "{'op':'gemm','problems':[{'shape':{'m':19,'n':21,'k':7}}],'trials':1,'kernels':'direct'}");
    wire_request(wire, 2, "watch", "{'job':1}");
    assert_int_equal(shutdown(wire->fd, SHUT_WR), 0);
    assert_int_equal(integer_at(wire_reply(wire), "result.job"), 1);
    const cJSON *reply = wire_reply(wire);
    assert_int_equal(integer_at(reply, "id"), 2);
    assert_string_equal(text_at(reply, "result.state"), "done");
    assert_null(wire_receive(wire));

    reply = wire_call(wire_open(), "best", "{'op':'gemm','shape':{'m':19,'n':21,'k':7},'tensors':{'A':'fp32:row'}}");
    assert_string_equal(text_at(reply, "result.match"), "exact");
}

static void progress_is_pushed_and_later_requests_pass_a_watch(void **state)
{
    long long job = submit(ENDLESS_JOB);
    struct wire *wire = wire_open();
    const cJSON *message;
    wire_request(wire, 7, "watch", format("{'job':%lld}", job));
    do {
        message = wire_receive(wire);
        assert_string_equal(text_at(message, "method"), "progress");
        assert_null(hone_json_get(message, "id"));
        assert_int_equal(integer_at(message, "params.job"), job);
    } while (!hone_json_get(json_at(message, "params"), "best"));
    assert_string_equal(text_at(message, "params.state"), "running");
    assert_int_equal(integer_at(message, "params.problem.shape.n"), 32);
    assert_true(integer_at(message, "params.best.time_ns") > 0);
    assert_in_range(integer_at(message, "params.trials"), 1, size_at(job_trials(job), ""));

    assert_int_equal(integer_at(wire_call(wire, "status", "{}"), "result.running"), 1);
    expect_hone(0, "cancel %lld", job);
    message = wire_reply(wire);
    assert_int_equal(integer_at(message, "id"), 7);
    assert_string_equal(text_at(message, "result.state"), "cancelled");
}

static void malformed_lines_get_json_rpc_errors(void **state)
{
    static const struct {
        const char *line;
        int code;
    } cases[] = {
        { "hello", HONE_RPC_PARSE_ERROR },
        { "{'jsonrpc':'2.0','id':1,'method':'status'", HONE_RPC_PARSE_ERROR },
        { "{'jsonrpc':'2.0','id':1,'method':'status'} more", HONE_RPC_PARSE_ERROR },
        { "42", HONE_RPC_INVALID_REQUEST },
        { "[{'jsonrpc':'2.0','id':1,'method':'status'}]", HONE_RPC_INVALID_REQUEST },
        { "{'jsonrpc':'2.0','id':1}", HONE_RPC_INVALID_REQUEST },
        { "{'jsonrpc':'1.0','id':1,'method':'status'}", HONE_RPC_INVALID_REQUEST },
        { "{'jsonrpc':'2.0','id':1,'method':'statos'}", HONE_RPC_UNKNOWN_METHOD },
    };
    struct wire *wire = connect_to_new_daemon();
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        wire_send(wire, "%s\n", cases[i].line);
        assert_int_equal(integer_at(wire_reply(wire), "error.code"), cases[i].code);
    }
    assert_int_equal(integer_at(wire_call(wire, "status", "{}"), "result.protocol"), HONE_PROTOCOL_VERSION);
}

static void bad_params_are_named(void **state)
{
    static const struct {
        const char *method, *params;
        int code;
        const char *cause;
    } cases[] = {
        { "watch", "{}", HONE_RPC_INVALID_PARAMS, "job" },
        { "watch", "{'job':'one'}", HONE_RPC_INVALID_PARAMS, "job" },
        { "watch", "{'job':99}", HONE_NOT_FOUND, "99" },
        { "jobs", "{'colour':1}", HONE_RPC_INVALID_PARAMS, "colour" },
        { "submit", "{'op':'gemm'}", HONE_RPC_INVALID_PARAMS, "problems" },
        { "submit", "{'op':'gem','problems':[{'shape':{'m':1,'n':1,'k':1}}]}", HONE_NOT_FOUND, "gemm" },
        { "submit", "{'op':'gemm','problems':[{'shape':{'m':0,'n':1,'k':1}}]}", HONE_INVALID, "the size m must" },
        { "submit", "{'op':'gemm','problems':[{'shape':[1]}],'params':{}}", HONE_INVALID, "'shape' must be an object" },
        { "best_many", "{'op':'gemm','problems':[{'tensors':['fp32']}]}", HONE_INVALID, "'tensors' must be an object" },
        { "best", "{'op':'gemm','shape':{'m':-1,'n':1,'k':1}}", HONE_INVALID, "the size m must" },
        { "best", "{'op':'gemm','shape':{'m':1e30,'n':1,'k':1}}", HONE_INVALID, "the size m must" },
        { "best", "{'op':'gemm','shape':{'m':1,'n':1,'k':1},'tensors':{'A':'fp33'}}", HONE_INVALID, "fp33" },
    };
    struct wire *wire = connect_to_new_daemon();
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        const cJSON *reply = wire_call(wire, cases[i].method, cases[i].params);
        assert_contains(text_at(reply, "error.message"), cases[i].cause);
        assert_int_equal(integer_at(reply, "error.code"), cases[i].code);
    }
    assert_contains(text_at(wire_call(wire, "status", "{'protocol':99}"), "error.message"), "protocol");
    assert_int_equal(size_at(wire_call(wire, "jobs", "{}"), "result.jobs"), 0);
}

static void replies_keep_their_order_however_requests_arrive(void **state)
{
    struct wire *wire = connect_to_new_daemon(), *stalled = wire_open();
    wire_send(stalled, "{'jsonrpc':'2.0','id':'late','met");
    wire_send(wire, "{'jsonrpc':'2.0','id':1,'method':'devices'}\n{'jsonrpc':'2.0','method':'status'}\n"
                    "{'jsonrpc':'2.0','id':2,'method':'jobs'}\r\n{'jsonrpc':'2.0','id':3,'method':'status'}\n");
    for (int id = 1; id <= 3; id++)
        assert_int_equal(integer_at(wire_reply(wire), "id"), id);
    wire_send(stalled, "hod':'status'}\n");
    assert_string_equal(text_at(wire_reply(stalled), "id"), "late");
}

static void a_watcher_that_leaves_harms_nobody(void **state)
{
    long long job = submit(SHORT_JOB);
    pid_t pid = daemon_pid();
    wire_request(wire_open(), 1, "watch", format("{'job':%lld}", job));
    close_wires();
    expect_hone(0, "watch %lld", job);
    assert_int_equal(daemon_pid(), pid);
}

static void the_library_starts_the_daemon_and_calls_it(void **state)
{
    struct hone_fault fault;
    void *library = dlopen(HONE_BUILD_DIR "/libhone.so", RTLD_NOW);
    assert_non_null(library);
    assert_null(dlsym(library, "hone_remote_call"));
    __typeof__(hone_connect) *connect_client = dlsym(library, "hone_connect");
    __typeof__(hone_call) *call = dlsym(library, "hone_call");
    __typeof__(hone_close) *close_client = dlsym(library, "hone_close");

    struct hone_client *client = connect_client(&fault);
    assert_non_null(client);
    assert_null(call(client, "trials", "{\"job\": 99}", &fault));
    assert_int_equal(fault.code, HONE_NOT_FOUND);
    assert_null(call(client, "trials", "{job}", &fault));
    assert_int_equal(fault.code, HONE_INVALID);
    assert_int_equal(integer_at(parse_json(call(client, "status", NULL, NULL)), "pid"), daemon_pid());
    expect_hone(0, "stop");
    assert_null(call(client, "status", NULL, &fault));
    assert_int_equal(fault.code, HONE_IO);
    close_client(client);
    dlclose(library);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_socket_is_enough_to_tune),
        job_test(progress_is_pushed_and_later_requests_pass_a_watch),
        home_test(malformed_lines_get_json_rpc_errors),
        home_test(bad_params_are_named),
        home_test(replies_keep_their_order_however_requests_arrive),
        job_test(a_watcher_that_leaves_harms_nobody),
        home_test(the_library_starts_the_daemon_and_calls_it),
    };
    return cmocka_run_group_tests_name("protocol", tests, NULL, NULL);
}
