/* Who may do what, with real users. */
#include "client/hone.h"
#include "proto/paths.h"
#include "tests/support/users.h"
#include "tests/support/wire.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define GEMM "gemm m=64 n=64 k=64 --device sim:910b2"
#define PROBLEM "'op': 'gemm', 'device': 'sim:910b2', 'shape': {'m': 64, 'n': 64, 'k': 64}"
#define PROBLEMS "'op': 'gemm', 'device': 'sim:910b2', 'problems': [{'shape': {'m': 64, 'n': 64, 'k': 64}}]"
#define ENTRY "'plan': '/p', 'name': 'p', 'start': '02:00'"
#define CLOSED "is closed to you"

static void configure(const char *text)
{
    write_file("shared/hone.conf", text);
    assert_int_equal(chmod("shared/hone.conf", 0644), 0);
}

static void admit_groups(void)
{
    configure(format("query_group = %d\nsubmit_group = %d\n", READERS, TUNERS));
    hone_as(OWNER, 0, "status");
}

static struct wire *wire_of(enum user user)
{
    become(user);
    struct wire *wire = wire_open();
    become(ROOT);
    return wire;
}

static bool is_denied(const cJSON *reply)
{
    return hone_json_number(hone_json_get(reply, "error"), "code", 0) == HONE_DENIED;
}

static bool may(enum user user, const char *path, int what)
{
    become(user);
    bool allowed = access(path, what) == 0;
    become(ROOT);
    return allowed;
}

static unsigned mode_of(const char *path)
{
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    return file.st_mode & 07777;
}

static void by_default_only_its_user_and_root_get_in(void **state)
{
    assert_int_equal(rmdir("shared"), 0);
    mode_t mask = umask(0);
    hone_as(OWNER, 0, "status");
    umask(mask);
    assert_int_equal(mode_of("shared"), 0700);
    assert_int_equal(mode_of("shared/hone.sock"), 0600);
    hone_as(ROOT, 0, "jobs");
    assert_contains(hone_as(STRANGER, 3, "status")->err, CLOSED);
    assert_int_equal(chmod("shared", 0755), 0);
    assert_contains(hone_as(STRANGER, 3, "status")->err, "Permission denied");
    assert_int_equal(chmod("shared/hone.sock", 0666), 0);
    assert_contains(hone_as(STRANGER, 3, "status")->err, "user 61002 is in neither");

    struct wire *wire = wire_of(STRANGER);
    assert_true(is_denied(wire_reply(wire)));
    assert_null(wire_receive(wire));
    assert_contains(read_file("shared/hone.log"), "warning: user 61002");
}

static void each_method_needs_its_right(void **state)
{
    static const struct {
        const char *method, *params;
        bool is_query;
    } calls[] = {
        { "submit", PROBLEMS ", 'trials': 1", false },
        { "watch", "'job': 1", true },
        { "trials", "'job': 1", true },
        { "cancel", "'job': 1", false },
        { "jobs", "", true },
        { "best", PROBLEM, true },
        { "best_many", PROBLEMS, true },
        { "pin", PROBLEM, false },
        { "unpin", PROBLEM, false },
        { "history", PROBLEM, true },
        { "misses", "'clear': false", true },
        { "misses", "'clear': true", false },
        { "export", "", true },
        { "export_trials", "", true },
        { "import", "'source': 's', 'rows': []", false },
        { "blob", "'hash': '06b05ab6733a618578af5f94892f3950', 'size': 3", false },
        { "merge", "'blob': 'b'", false },
        { "gc", "", false },
        { "survey", PROBLEMS, true },
        { "adopted_misses", "'plan': '/p'", true },
        { "record_night", "'key': 'k', 'plan': '/p', 'name': 'p', 'started': 's', 'window': 1", false },
        { "schedule", "", true },
        { "schedule_add", ENTRY, false },
        { "schedule_update", ENTRY, false },
        { "schedule_remove", "'name': 'p'", false },
        { "devices", "", true },
        { "ops", "", true },
        { "status", "", true },
        { "stop", "", false },
    };
    admit_groups();
    struct wire *reader = wire_of(READER), *primary = wire_of(PRIMARY_READER), *tuner = wire_of(TUNER);
    for (size_t i = 0; i < HONE_COUNT(calls); i++) {
        /* The daemon reads a long line on another thread. */
        const cJSON *replies[] = { wire_call(reader, calls[i].method, format("{%s}", calls[i].params)),
                                   wire_call(primary, calls[i].method, format("{%s%8000s}", calls[i].params, "")) };
        for (size_t r = 0; r < HONE_COUNT(replies); r++)
            if (calls[i].is_query ? !hone_json_get(replies[r], "result") : !is_denied(replies[r]))
                give_up("%s: %s", calls[i].method, print_json(replies[r]));
        assert_false(is_denied(wire_call(tuner, calls[i].method, format("{%s}", calls[i].params))));
    }
    assert_contains(read_file("shared/hone.log"), "user 61004 calls stop");
}

static void a_submitters_code_runs_as_the_daemons_user(void **state)
{
    admit_groups();
    write_file("who.json", quoted("{'kind': 'who', 'shape': ['n'], 'params': {'P': [1]},"
                                  " 'command': {'run': ['sh', '-c', 'id -u > $HONE_HOME/who']}}"));
    assert_contains(hone_as(READER, 3, "tune who.json n=1")->err, "may only query");
    assert_int_equal(count_files("shared/who"), 0);
    hone_as(TUNER, 0, "tune who.json n=1");
    assert_string_equal(read_file("shared/who"), "61001\n");
    assert_contains(hone_as(READER, 0, "best who n=1 --json")->out, "\"exact\"");

    write_file("plan.json", quoted("{'window': '1m', 'suites': [{'operations': 'who.json', 'shapes': 'n.csv'}]}"));
    write_file("n.csv", "n\n2\n");
    hone_as(TUNER, 0, "nightly run plan.json");
    assert_contains(hone_as(READER, 3, "nightly run plan.json")->err, "may only query");
}

static void groups_reach_no_more_files_than_they_need_and_can_be_shut_out(void **state)
{
    static const char *const private[] = { "", "blobs", "cache", "hone.log", "hone.lock" };
    static const char *const readable[] = { "hone.db", "hone.db-wal", "hone.db-shm", "hone.board", "hone.conf" };
    admit_groups();
    for (size_t i = 0; i < HONE_COUNT(private); i++)
        assert_false(may(TUNER, format("shared/%s", private[i]), R_OK) ||
                     may(TUNER, format("shared/%s", private[i]), W_OK));
    for (size_t i = 0; i < HONE_COUNT(readable); i++) {
        const char *path = format("shared/%s", readable[i]);
        assert_true(may(READER, path, R_OK));
        assert_false(may(TUNER, path, W_OK) || may(STRANGER, path, R_OK));
    }
    assert_contains(hone_as(STRANGER, 3, "jobs")->err, CLOSED);

    hone_as(TUNER, 0, "stop");
    assert_contains(hone_as(TUNER, 3, "jobs")->err, "it is for user 61001");
    assert_contains(hone_as(ROOT, 3, "jobs")->err, "it is for user 61001");
    configure("");
    hone_as(OWNER, 0, "status");
    assert_contains(hone_as(TUNER, 3, "jobs")->err, CLOSED);
    assert_int_equal(mode_of("shared"), 0700);
}

static void libhone_answers_a_reader_who_cannot_read_the_store(void **state)
{
    static const int64_t sizes[] = { 64, 64, 64 };
    struct hone_fault fault;
    mode_t mask = umask(077);
    admit_groups();
    umask(mask);
    hone_as(OWNER, 0, "devices"); /* The first listing is a change, which no cached answer outlives. */
    assert_false(may(READER, "shared/hone.db", R_OK));
    struct hone_client *client = hone_open(NULL, NULL);
    struct hone_query *asked = hone_prepare(client, "gemm", "m n k", "{\"device\": \"sim:910b2\"}", NULL);
    for (int tuned = 0; tuned < 2; tuned++) {
        become(READER);
        const struct hone_answer *first = hone_look_up(asked, sizes, &fault);
        if (!first)
            give_up("%s", fault.message);
        const struct hone_answer *cached = hone_look_up(asked, sizes, &fault);
        assert_ptr_equal(first, cached);
        assert_int_equal(first->match, tuned ? HONE_ANSWER_EXACT : HONE_ANSWER_DEFAULT);
        hone_answer_release(first);
        hone_answer_release(cached);
        assert_int_equal(hone_submit(client, quoted("{" PROBLEMS "}"), &fault), 0);
        assert_int_equal(fault.code, HONE_FAULT_DENIED);
        if (!tuned)
            hone_as(TUNER, 0, "tune " GEMM " --trials 1");
    }
    hone_query_release(asked);
    hone_close(client);
}

static void a_reader_cannot_leave_code_for_a_night_to_tune(void **state)
{
    admit_groups();
    write_file("say.json", quoted("{'kind': 'say', 'shape': ['n'], 'params': {'P': [1]}, 'attributes': {'mode': 'a'},"
                                  " 'command': {'run': ['true']}}"));
    hone_as(TUNER, 0, "tune say.json n=1");
    hone_as(READER, 0, "best say n=2 mode=plain_1");
    hone_as(READER, 0, "best say n=3 mode=call()");
    const cJSON *listed = parse_json(hone_as(READER, 0, "misses --json")->out);
    assert_int_equal(size_at(listed, "misses"), 1);
    assert_string_equal(text_at(listed, "misses.0.attributes.mode"), "plain_1");
}

static void settings_that_others_could_have_made_admit_nobody(void **state)
{
    configure(format("submit_group = %d\n", TUNERS));
    assert_contains(expect_exit(2, start_as(ROOT, "honed", "--config shared/hone.conf"))->err, "belongs to user 61001");
    assert_int_equal(rmdir("shared/blobs") | rmdir("shared/cache") | chmod("shared/hone.conf", 0666), 0);
    assert_contains(hone_as(OWNER, 3, "status")->err, "writable by nobody else");
    assert_int_equal(chmod("shared/hone.conf", 0644) | chown("shared/hone.conf", TUNER, TUNER), 0);
    assert_contains(hone_as(OWNER, 3, "status")->err, "must belong to this user or root");
    configure("");
    assert_int_equal(chmod("shared", 0777), 0);
    hone_as(OWNER, 0, "status");
    assert_contains(read_file("shared/hone.log"), "warning: other users can write to");
}

/* As the system's units have it: the directory and the socket are open to one group. A mode of 0
 * leaves the socket as the last daemon did. */
static void a_socket_units_group_submits_unless_the_settings_differ(void **state)
{
    const struct {
        const char *settings;
        unsigned socket_mode;
        enum user member;
        int query_status, submit_status;
    } cases[] = {
        { "", 0660, READER, 0, 0 },
        { "", 0666, STRANGER, 3, 3 },
        { format("query_group = %d", READERS), 0660, READER, 0, 3 },
        { format("query_group = %d", STRANGER), 0660, STRANGER, 0, 3 },
        { format("query_group = %d", STRANGER), 0, READER, 0, 0 },
        { format("submit_group = %d", TUNERS), 0600, TUNER, 0, 0 },
        { "", 0, READER, 3, 3 },
    };
    int held = socket(AF_UNIX, SOCK_STREAM, 0);
    assert_int_equal(hone_socket_attach(held, "shared/hone.sock", true) | listen(held, 8), 0);
    assert_int_equal(chown("shared/hone.sock", OWNER, READERS) | chown("shared", OWNER, READERS), 0);
    assert_int_equal(chmod("shared", 0751), 0);
    write_file("pass.sh", format("umask 027; LISTEN_FDS=1 LISTEN_PID=$$ exec bin/honed 3<&%d", held));
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        configure(cases[i].settings);
        if (cases[i].socket_mode) {
            removexattr("shared/hone.sock", "system.posix_acl_access");
            assert_int_equal(chmod("shared/hone.sock", cases[i].socket_mode), 0);
        }
        struct process *daemon = start_as(OWNER, "/bin/bash", "pass.sh");
        await_output(daemon, "by socket activation");
        hone_as(cases[i].member, cases[i].query_status, "jobs");
        hone_as(cases[i].member, cases[i].submit_status, "misses --clear");
        if (i + 1 == HONE_COUNT(cases)) { /* The last daemon's list made the mode look as if the group could write. */
            assert_int_equal(chmod("shared/hone.sock", 0666), 0);
            assert_true(is_denied(wire_reply(wire_of(READER))));
        }
        hone_as(OWNER, 0, "stop");
        expect_exit(0, daemon);
    }
    close(held);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        users_test(by_default_only_its_user_and_root_get_in),
        users_test(each_method_needs_its_right),
        users_test(a_submitters_code_runs_as_the_daemons_user),
        users_test(groups_reach_no_more_files_than_they_need_and_can_be_shut_out),
        users_test(libhone_answers_a_reader_who_cannot_read_the_store),
        users_test(a_reader_cannot_leave_code_for_a_night_to_tune),
        users_test(settings_that_others_could_have_made_admit_nobody),
        users_test(a_socket_units_group_submits_unless_the_settings_differ),
    };
    return can_be_other_users() ? cmocka_run_group_tests(tests, NULL, NULL) : 0;
}
