/* tests/support/home.h: a private HONE_HOME for each test, which is also its working directory. */
#ifndef HONE_TESTS_SUPPORT_HOME_H
#define HONE_TESTS_SUPPORT_HOME_H

#include "tests/support/test.h"

#define home_test(function) cmocka_unit_test_setup_teardown(function, home_setup, home_teardown)

int home_setup(void **state);

/* Ends the test's processes and its daemon, and fails if any of them, or a worker, left a sanitizer report. */
int home_teardown(void **state);

/* Sets a variable until the end of the test; NULL unsets it. */
void set_variable(const char *name, const char *value);

/* The absolute path of a file in the home. */
const char *at_home(const char *name);

/* How many match a glob. */
size_t count_files(const char *pattern);

/* Writing creates the file's directory. A missing file reads as empty. */
void write_file(const char *path, const char *text);
char *read_file(const char *path);

/* The first column of the first row that a query of the store gives, as text; "" if there is none. */
__attribute__((format(printf, 1, 2))) const char *query(const char *fmt, ...);

/* Polls until `condition` holds. The deadline only keeps a broken build from hanging. */
#define PATIENCE_SECONDS 90
#define wait_until(condition)                                                                                          \
    do {                                                                                                               \
        for (double since_ = 0; !(condition);)                                                                         \
            keep_waiting(&since_, #condition);                                                                         \
    } while (0)

/* One pause of such a wait. `*since` starts as 0. The second ends it early once `fd` can be read. */
void keep_waiting(double *since, const char *what);
void keep_waiting_for(int fd, double *since, const char *what);

#endif
