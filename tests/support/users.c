#include "tests/support/users.h"

#include <grp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define UNRELATED_GROUPS 300

/* Root stays as the saved id, which a program that is started does not inherit. */
static bool take_ids(enum user user)
{
    gid_t groups[UNRELATED_GROUPS + 2];
    size_t count = 0;
    for (; user != ROOT && count < UNRELATED_GROUPS; count++)
        groups[count] = (gid_t)(60000 + count);
    if (user == READER || user == TUNER)
        groups[count++] = READERS;
    if (user == TUNER)
        groups[count++] = TUNERS;
    return setresuid(0, 0, 0) == 0 && setgroups(count, groups) == 0 && setresgid(user, user, 0) == 0 &&
           setresuid(user, user, 0) == 0 && prctl(PR_SET_DUMPABLE, 1) == 0;
}

bool can_be_other_users(void)
{
    bool can = geteuid() == 0 && take_ids(TUNER) && take_ids(ROOT);
    if (!can)
        puts("SKIPPED: these tests act as several users, which only root can do");
    return can;
}

void become(enum user user)
{
    assert_true(take_ids(user));
}

/* The checkout may be closed to other users, so they get copies of what they need. */
int users_setup(void **state)
{
    umask(022);
    if (home_setup(state) != 0 || chmod(".", 01777) != 0 || mkdir("bin", 0755) != 0 || mkdir("shared", 0700) != 0 ||
        chown("shared", OWNER, OWNER) != 0)
        return -1;
    expect_exit(0, start("/usr/bin/install", "-t bin %1$s/hone %1$s/honed %1$s/hone-worker %2$s", HONE_BUILD_DIR,
                         HONE_SOURCE_DIR "/tests/support/leaks.supp"));
    set_variable("LSAN_OPTIONS", format("suppressions=%s:print_suppressions=0", at_home("bin/leaks.supp")));
    set_variable("OCL_ICD_VENDORS", at_home("bin"));
    set_variable("HONE_HOME", at_home("shared"));
    return 0;
}

int users_teardown(void **state)
{
    become(ROOT);
    bool stopped = run_hone("stop")->status == 0;
    return home_teardown(state) == 0 && stopped ? 0 : -1;
}

struct process *start_as(enum user user, const char *program, const char *fmt, ...)
{
    const char *arguments;
    FORMAT_ARGUMENTS(arguments, fmt);
    become(user);
    struct process *process = start(program[0] == '/' ? program : at_home(format("bin/%s", program)), "%s", arguments);
    become(ROOT);
    return process;
}
