/* `hone doctor`, with each fault planted. */
#include "proto/paths.h"
#include "tests/support/jobs.h"
#include "tests/support/stores.h"

#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define DOCTOR "doctor --json" LAB
#define doctor_test(function) cmocka_unit_test_setup_teardown(function, setup, home_teardown)

/* Most of these need no driver, and loading one is most of a run. */
static int setup(void **state)
{
    int failed = home_setup(state);
    set_chip("");
    set_variable("OCL_ICD_VENDORS", at_home("chips"));
    return failed;
}

static struct process *shell(const char *script)
{
    write_file("script.sh", script);
    return finish(start("/bin/sh", "-e script.sh %s", HONE_BUILD_DIR));
}

/* The last finding of `check` must have this state, and `text` in its message or remedy. */
static void expect(struct process *doctor, const char *check, const char *state, const char *text)
{
    const cJSON *item, *found = NULL, *result = parse_json(finish(doctor)->out);
    cJSON_ArrayForEach (item, json_at(result, "checks"))
        found = strcmp(text_at(item, "check"), check) == 0 ? item : found;
    assert_contains(print_json(found), format("\"state\":\"%s\"", state));
    assert_contains(print_json(found), text);
    assert_int_equal(cJSON_IsString(json_at(found, "remedy")), strcmp(state, "ok") != 0);
    assert_int_equal(doctor->status, integer_at(result, "faults") ? 3 : 0);
    assert_true(strcmp(state, "fault") != 0 || doctor->status == 3);
}

static void make_store(void)
{
    expect_hone(0, "tune gemm m=64 n=64 k=64 --trials 1" LAB);
    expect_hone(0, "stop");
}

static sqlite3 *alter_store(const char *sql)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open("hone.db", &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    return db;
}

/* The -shm file is SQLite's shared memory, which any reader may rebuild. */
static void expect_of_untouched_store(const char *state, const char *text)
{
    const char *listing = "ls hone.*; cat hone.db hone.db-wa[l] 2>/dev/null | cksum", *before = shell(listing)->out;
    expect(run_hone(DOCTOR), "store", state, text);
    assert_string_equal(shell(listing)->out, before);
}

static void a_new_home_is_sound_and_stays_empty(void **state)
{
    set_variable("HONE_HOME", at_home("new/home"));
    set_variable("TMPDIR", at_home(""));
    const char *out = expect_hone(0, "doctor")->out;
    assert_contains(out, "ok       platforms  opencl:0 is ");
    assert_contains(out, "ok       kernel     ");
    assert_contains(out, "16 runs of a fixed kernel");
    assert_contains(out, "0 faults");
    assert_int_equal(count_files("new") + count_files("hone*"), 0);
}

static void platforms_and_kernels(void **state)
{
    expect(run_hone("doctor --json"), "platforms", "fault", "pocl-opencl-icd");
    assert_contains(expect_hone(3, "doctor")->out, "To do: install your device's OpenCL driver");
    expect(run_hone(DOCTOR), "platforms", "warning", "no OpenCL platform");
    assert_contains(expect_hone(2, "doctor --device sim:lap")->err, "did you mean 'sim:lab'");
    set_chip("'conditions': {'faults': [{'result': 'wrong'}]}");
    expect(run_hone(DOCTOR), "kernel", "fault", "wrong");
    set_chip("'conditions': {'faults': [{'result': 'compile'}]}");
    expect(run_hone(DOCTOR), "kernel", "fault", "compile");
    write_file("chips/broken.json", "{");
    expect(run_hone(DOCTOR), "platforms", "warning", "correct that file");
    set_variable("TMPDIR", at_home("absent"));
    expect(run_hone(DOCTOR), "platforms", "fault", "TMPDIR");
}

static void noise(void **state)
{
    set_chip("'noise': {'sigma': 0.01, 'seed': 1}");
    expect(run_hone(DOCTOR), "noise", "ok", "16 runs");
    set_chip("'noise': {'sigma': 0.3, 'seed': 1}");
    expect(run_hone(DOCTOR), "noise", "warning", "stop other work");
}

static void programs_and_settings(void **state)
{
    expect(shell("cp $1/hone .; ./hone " DOCTOR), "programs", "fault", "hone-worker");
    expect(shell("printf '#!/bin/sh\\nkill -SEGV $$' >hone-worker; chmod +x hone-worker; ./hone " DOCTOR), "platforms",
           "fault", "crashed");
    write_file("hone.conf", "log_level = lots\n");
    expect(run_hone(DOCTOR), "config", "fault", "line 1");
}

static void stores(void **state)
{
    make_store();
    expect_of_untouched_store("ok", "intact");
    sqlite3 *writer = alter_store("BEGIN IMMEDIATE");
    expect(run_hone(DOCTOR), "store", "warning", format("process %d is writing", (int)getpid()));
    sqlite3_close(writer);

    int fd = open("hone.db", O_WRONLY | O_CLOEXEC);
    assert_int_equal(pwrite(fd, "damage", 6, 4096), 6);
    close(fd);
    expect_of_untouched_store("fault", "damaged");
    sqlite3_close(alter_store("PRAGMA user_version = 1000"));
    expect_of_untouched_store("fault", "install the hone that made it");
    sqlite3_close(alter_store("PRAGMA application_id = 7"));
    expect_of_untouched_store("fault", "copy a backup");
    write_file("hone.db", "This is no database, though it has the name of one.\n");
    expect_of_untouched_store("fault", "not a hone store");
    write_file("hone.db", "");
    expect_of_untouched_store("ok", "intact");
}

static void folders(void **state)
{
    write_file("file", "");
    set_variable("HONE_HOME", at_home("file/home"));
    expect(run_hone("doctor --json"), "folders", "fault", "is not a folder");
}

static struct process *on_own_disk(const char *options, const char *then)
{
    return shell(format("mkdir -p disk; unshare -rm sh -ec 'mount -t tmpfs -o %s tmpfs disk; %s\n"
                        "HONE_HOME=disk exec $0/hone doctor --json' $1",
                        options, then));
}

static void disks_and_permissions(void **state)
{
    if (shell("unshare -rm true")->status != 0)
        skip();
    expect(on_own_disk("ro", ""), "folders", "fault", "Read-only file system");
    expect(on_own_disk("size=1m", ""), "folders", "warning", "free some space");
    expect(on_own_disk("size=1m", "fallocate -l 1M disk/all"), "folders", "fault", "free some space");
    expect(on_own_disk("size=1m", "touch disk/hone.db; mount -o remount,ro disk"), "store", "fault", "permissions");

    /* In a user namespace that maps nobody, not even root passes over a file's mode. */
    daemon_pid();
    expect(shell("chmod 0 hone.sock; trap 'chmod 600 hone.sock' EXIT; unshare -U $1/hone " DOCTOR), "socket", "fault",
           "Permission denied");
}

static void sockets(void **state)
{
    pid_t daemon = daemon_pid();
    expect(run_hone(DOCTOR), "socket", "ok", format("process %d", (int)daemon));
    expect(shell("POCL_MAX_PTHREAD_COUNT=1 $1/hone " DOCTOR), "socket", "warning", "POCL_MAX_PTHREAD_COUNT=1");
    expect(shell("mkdir other; ln -s ../hone.sock other; HONE_HOME=other $1/hone doctor --json"), "socket", "fault",
           "another store");

    assert_int_equal(rename("hone.sock", "moved"), 0);
    struct process *lost = run_hone(DOCTOR);
    assert_int_equal(rename("moved", "hone.sock"), 0);
    expect(lost, "socket", "fault", "nothing listens");

    assert_int_equal(kill(daemon, SIGSTOP), 0);
    struct process *hung = run_hone(DOCTOR);
    assert_int_equal(kill(daemon, SIGCONT), 0);
    expect(hung, "socket", "fault", "does not answer");

    kill_daemon();
    expect(run_hone(DOCTOR), "socket", "ok", "no daemon runs");
    expect(shell("rm hone.sock; mkdir hone.sock; $1/hone " DOCTOR), "socket", "fault", "is a folder");
    assert_int_equal(rmdir("hone.sock"), 0);
}

static int listen_as_the_daemon(void)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    assert_int_equal(hone_socket_attach(fd, "hone.sock", true), 0);
    assert_int_equal(listen(fd, 1), 0);
    return fd;
}

static struct process *told(const char *reply)
{
    int listener = listen_as_the_daemon(), client;
    struct process *doctor = start("hone", DOCTOR);
    wait_until((client = accept(listener, NULL, NULL)) >= 0);
    dprintf(client, "%s\n", quoted(reply));
    finish(doctor);
    close(client);
    close(listener);
    assert_int_equal(unlink("hone.sock"), 0);
    return doctor;
}

static void other_daemons(void **state)
{
    expect(told("{'id': 1, 'result': {'version': '0.0.1'}}"), "socket", "warning", "version 0.0.1");
    expect(told("{'id': 1, 'result': {'store_error': 'disk I/O error'}}"), "store", "fault", "disk I/O error");
    expect(told("{'id': 1, 'error': {'code': 5, 'message': 'no entry'}}"), "socket", "fault", "no entry");

    int listener = listen_as_the_daemon();
    write_file("hone.lock", "socket-activated\n");
    expect(run_hone(DOCTOR), "socket", "ok", "service manager");
    assert_int_equal(accept(listener, NULL, NULL), -1);
    close(listener);

    write_file("hone.lock", "");
    if (chown("hone.lock", geteuid() + 1, (gid_t)-1) == 0) /* Only root can. */
        expect(run_hone(DOCTOR), "socket", "fault", "the store's owner");
    assert_int_equal(unlink("hone.lock"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_new_home_is_sound_and_stays_empty),
        doctor_test(platforms_and_kernels),
        doctor_test(noise),
        doctor_test(programs_and_settings),
        doctor_test(stores),
        doctor_test(folders),
        doctor_test(disks_and_permissions),
        doctor_test(sockets),
        doctor_test(other_daemons),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
