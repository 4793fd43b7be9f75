/* The daemon as systemd runs it: units, socket activation, readiness, the config file and the log. */
#include "proto/paths.h"
#include "proto/rpc.h"
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define ACTIVATE "/usr/bin/systemd-socket-activate"

static struct process *start_script(const char *text)
{
    write_file("script.sh", text);
    return start("/bin/sh", "script.sh %s %s", HONE_BUILD_DIR, HONE_SOURCE_DIR);
}

static ino_t inode_of(const char *path)
{
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    return file.st_ino;
}

/* Unknown settings and bad values are only warnings, so it must also say nothing. */
static void systemd_accepts_the_units(void **state)
{
    static const char *const scopes[] = { "user", "system" };
    set_variable("XDG_RUNTIME_DIR", at_home("run"));
    for (size_t i = 0; i < HONE_COUNT(scopes); i++) {
        const struct process *verify = expect_exit(
            0, start_script(format("set -e; mkdir -p run; cp -r \"$2/service/%1$s\" .; cd %1$s\n"
                                   "sed -i \"s|/usr/local/bin/honed|$1/honed|\" hone.service\n"
                                   "systemd-analyze verify --%1$s --recursive-errors=no ./hone.socket ./hone.service",
                                   scopes[i])));
        assert_lacks(verify->err, "hone.");
    }
}

static int open_notify_socket(void)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    assert_int_equal(hone_socket_attach(fd, "notify", true), 0);
    return fd;
}

static const char *notification(int fd, int seconds)
{
    char *text = kept_memory(256);
    ssize_t length = poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 1000 * seconds) > 0 ? recv(fd, text, 255, 0) : 0;
    text[length > 0 ? length : 0] = '\0';
    return text;
}

static void a_client_activates_it_and_it_says_when_it_is_ready(void **state)
{
    int notify = open_notify_socket();
    struct process *daemon = start(ACTIVATE, "-l %s -E HONE_HOME -E ASAN_OPTIONS -E NOTIFY_SOCKET=%s %s/honed",
                                   at_home("hone.sock"), at_home("notify"), HONE_BUILD_DIR);
    await_output(daemon, "Listening on");
    ino_t socket_file = inode_of("hone.sock");
    assert_string_equal(strstr(expect_hone(0, "status --prometheus")->out, "\nhone_up "), "\nhone_up 0\n");
    assert_int_equal(daemon_pid(), daemon->pid);
    assert_string_equal(notification(notify, PATIENCE_SECONDS), "READY=1");
    assert_int_equal(integer_at(hone_json("stop"), "pid"), daemon->pid);
    assert_string_equal(notification(notify, PATIENCE_SECONDS), "STOPPING=1");
    assert_lacks(expect_exit(0, daemon)->err, "warning");
    assert_int_equal(inode_of("hone.sock"), socket_file);
    close(notify);
}

/* As systemd does, the test holds the socket between one daemon and the next. */
static void only_a_real_request_wakes_a_stopped_service(void **state)
{
    int held = socket(AF_UNIX, SOCK_STREAM, 0);
    struct pollfd knock = { held, POLLIN, 0 };
    assert_int_equal(hone_socket_attach(held, "hone.sock", true), 0);
    assert_int_equal(listen(held, 8), 0);
    write_file("pass.sh", format("LISTEN_FDS=1 LISTEN_PID=$$ exec \"$1/honed\" 3<&%d", held));
    for (int round = 0; round < 2; round++) {
        struct process *client = start("hone", "status --json");
        wait_until(poll(&knock, 1, 0) == 1);
        struct process *daemon = start("/bin/bash", "pass.sh %s", HONE_BUILD_DIR);
        assert_int_equal(integer_at(parse_json(expect_exit(0, client)->out), "pid"), daemon->pid);
        assert_contains(expect_hone(0, "status --prometheus")->out, "\nhone_up 1\n");
        expect_hone(0, "stop");
        expect_exit(0, daemon);
        assert_contains(expect_hone(0, "stop")->out, "no daemon");
        assert_contains(expect_hone(0, "status --prometheus")->out, "\nhone_up 0\n");
        assert_int_equal(poll(&knock, 1, 0), 0);
    }
    close(held);
    pid_t launched = daemon_pid(); /* Without the unit, a client starts it. */
    assert_int_equal(integer_at(hone_json("stop"), "pid"), launched);
}

static void a_socket_of_the_wrong_kind_is_refused(void **state)
{
    int held = socket(AF_UNIX, SOCK_DGRAM, 0);
    assert_int_equal(hone_socket_attach(held, "datagrams", true), 0);
    write_file("pass.sh", format("LISTEN_FDS=1 LISTEN_PID=$$ exec \"$1/honed\" 3<&%d", held));
    assert_contains(expect_exit(2, start("/bin/bash", "pass.sh %s", HONE_BUILD_DIR))->err, "ListenStream=");
    close(held);
}

static void a_client_in_another_service_does_not_speak_for_it(void **state)
{
    int notify = open_notify_socket();
    set_variable("NOTIFY_SOCKET", at_home("notify"));
    daemon_pid();
    expect_hone(0, "stop");
    assert_string_equal(notification(notify, 0), "");
    close(notify);
}

static void a_socket_that_took_its_place_is_left(void **state)
{
    struct process *daemon = start("honed", "%s", "");
    await_output(daemon, "listening");
    assert_int_equal(rename("hone.sock", "old.sock"), 0);
    write_file("hone.sock", "");
    assert_int_equal(kill(daemon->pid, SIGTERM), 0);
    expect_exit(0, daemon);
    assert_int_equal(unlink("hone.sock"), 0);
}

static void the_config_file_is_found_and_checked(void **state)
{
    write_file("hone.conf", "keep = 2w\nlog_level = lots\n");
    assert_contains(expect_hone(3, "status")->err, "hone.conf: line 2: log_level: 'lots'");
    assert_contains(expect_exit(2, start("honed", "--check"))->err, "hone.conf: line 2");
    assert_contains(expect_exit(2, start("honed", "--config absent.conf"))->err, "absent.conf");
    write_file("xdg/hone/hone.conf", "keep = 2w\n");
    assert_contains(expect_exit(0, start("honed", "--check --config xdg/hone/hone.conf"))->out, "keep = 14d\n");
    set_variable("XDG_CONFIG_HOME", at_home("xdg"));
    set_variable("HOME", at_home(""));
    set_variable("HONE_HOME", NULL);
    assert_contains(expect_exit(0, start("honed", "--check"))->out, "keep = 14d\n");
}

/* The daemon logs a plan's name, which has a newline and what the journal would take for a priority. */
static const char *log_of(struct process *daemon)
{
    wire_call(wire_open(), "schedule_add", "{'plan':'/p','name':'one\\n<0>two','start':'02:00'}");
    expect_hone(0, "stop");
    return expect_exit(0, daemon)->err;
}

static void the_journal_gets_priorities_and_no_dates(void **state)
{
    write_file("hone.conf", "log_level = debug");
    const char *log = log_of(start_script("JOURNAL_STREAM=$(stat -Lc %d:%i /proc/$$/fd/2) exec \"$1/honed\""));
    assert_int_equal(strncmp(log, "<6>listening on ", 16), 0);
    assert_contains(log, "\n<7>plan one\\n<0>two is next due");
    assert_contains(log, "\n<6>plan one\\n<0>two is scheduled");
}

static void another_stream_gets_dates_and_the_level_holds(void **state)
{
    set_variable("JOURNAL_STREAM", "1:1");
    const char *log = log_of(start("honed", "%s", ""));
    assert_contains(log, "Z honed: plan one\\n<0>two is scheduled");
    assert_lacks(log, "next due");

    write_file("hone.conf", "log_level = warning");
    struct process *daemon = start("honed", "%s", "");
    wire_open();
    assert_contains(expect_exit(HONE_EXIT_ALREADY_RUNNING, start("honed", "%s", ""))->err,
                    "Z honed: error: cannot lock");
    assert_string_equal(log_of(daemon), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(systemd_accepts_the_units),
        home_test(a_client_activates_it_and_it_says_when_it_is_ready),
        home_test(only_a_real_request_wakes_a_stopped_service),
        home_test(a_socket_of_the_wrong_kind_is_refused),
        home_test(a_client_in_another_service_does_not_speak_for_it),
        home_test(a_socket_that_took_its_place_is_left),
        home_test(the_config_file_is_found_and_checked),
        home_test(the_journal_gets_priorities_and_no_dates),
        home_test(another_stream_gets_dates_and_the_level_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
