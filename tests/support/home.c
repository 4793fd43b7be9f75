#include "tests/support/home.h"

#include "core/clock.h"
#include "proto/paths.h"
#include "tests/support/process.h"
#include "tests/support/wire.h"

#include <ftw.h>
#include <glob.h>
#include <libgen.h>
#include <poll.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#define REPORT_NAME "sanitizer-report"

static const char *home;
static struct saved_variable {
    const char *name, *value;
    struct saved_variable *earlier;
} * saved;

static void assign(const char *name, const char *value)
{
    assert_int_equal(value ? setenv(name, value, 1) : unsetenv(name), 0);
}

void set_variable(const char *name, const char *value)
{
    struct saved_variable *variable = kept_memory(sizeof *variable);
    const char *old = getenv(name);
    *variable = (struct saved_variable){ format("%s", name), old ? format("%s", old) : NULL, saved };
    saved = variable;
    assign(name, value);
}

static void add_options(const char *name, const char *options)
{
    const char *old = getenv(name);
    set_variable(name, format("%s:%s", old ? old : "", options));
}

int home_setup(void **state)
{
    const char *base = getenv("TMPDIR");
    home = mkdtemp(format("%s/hone-test-XXXXXX", base && base[0] == '/' ? base : "/tmp"));
    if (!home || chdir(home) != 0)
        return -1;
    set_variable("HONE_HOME", home);
    /* A worker's death is an ordinary result to the daemon, so reports go to files that the teardown looks for.
     * Beside ASan, gcc's UBSan only writes to standard error; its abort makes ASan write the file. */
    add_options("ASAN_OPTIONS", format("log_path=%s/" REPORT_NAME ":handle_abort=1", home));
    add_options("UBSAN_OPTIONS", format("log_path=%s/" REPORT_NAME ":abort_on_error=1", home));
    add_options("TSAN_OPTIONS", format("log_path=%s/" REPORT_NAME, home));
    return 0;
}

static int count_reports(void)
{
    glob_t found = { 0 };
    int count = 0;
    glob(format("%s/" REPORT_NAME ".*", home), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *report = read_file(found.gl_pathv[i]);
        /* Other files hold warnings, such as that of a process that was killed during its leak check. */
        if (strstr(report, "ERROR: ") || strstr(report, "runtime error") || strstr(report, "ThreadSanitizer: ")) {
            fprintf(stderr, "%s\n", report);
            count++;
        }
    }
    globfree(&found);
    return count;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    return remove(path);
}

int home_teardown(void **state)
{
    close_wires();
    set_variable("HONE_HOME", home);
    const struct process *stop = run_hone("stop");
    end_processes();
    bool clean = count_reports() == 0 && stop->status == 0;
    if (!clean)
        fprintf(stderr, "%sThe daemon's log:\n%s", stop->err, read_file("hone.log"));
    for (; saved; saved = saved->earlier)
        assign(saved->name, saved->value);
    clean &= chdir("/") == 0 && nftw(home, remove_entry, 16, FTW_DEPTH | FTW_PHYS) == 0;
    release_kept(state);
    return clean ? 0 : -1;
}

const char *at_home(const char *name)
{
    return format("%s/%s", home, name);
}

size_t count_files(const char *pattern)
{
    glob_t found = { 0 };
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

void write_file(const char *path, const char *text)
{
    struct hone_error err;
    assert_int_equal(hone_make_directory(dirname(format("%s", path)), &err), HONE_OK);
    FILE *file = fopen(path, "we");
    if (!file)
        give_up("cannot write %s", path);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

char *read_file(const char *path)
{
    char *text = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "re");
    char *copy = format("%s", file && getdelim(&text, &capacity, '\0', file) > 0 ? text : "");
    free(text);
    if (file)
        fclose(file);
    return copy;
}

const char *query(const char *fmt, ...)
{
    sqlite3 *db = NULL;
    sqlite3_stmt *statement = NULL;
    const char *sql;
    FORMAT_ARGUMENTS(sql, fmt);
    int code = sqlite3_open_v2(format("%s/hone.db", home), &db, SQLITE_OPEN_READONLY, NULL);
    sqlite3_busy_timeout(db, 1000 * PATIENCE_SECONDS);
    if (code == SQLITE_OK)
        code = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_step(statement);
    const char *cell = code == SQLITE_ROW ? (const char *)sqlite3_column_text(statement, 0) : NULL;
    const char *result = format("%s", cell ? cell : ""), *fault = format("%s", sqlite3_errmsg(db));
    sqlite3_finalize(statement);
    sqlite3_close(db);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        give_up("%s: %s", sql, fault);
    return result;
}

/* Looks become rarer with time, since some start a process, which competes with the work that is waited for. */
void keep_waiting_for(int fd, double *since, const char *what)
{
    if (*since == 0)
        *since = hone_now();
    double waited = hone_now() - *since;
    if (waited > PATIENCE_SECONDS)
        give_up("waited in vain for %s; the daemon's log:\n%s", what, read_file("hone.log"));
    poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 2 + (int)(200 * (waited < 1 ? waited : 1)));
}

void keep_waiting(double *since, const char *what)
{
    keep_waiting_for(-1, since, what);
}
