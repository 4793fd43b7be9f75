/* tests/support/users.h: a home_test() among several users, who are ids without accounts. The daemon is OWNER's, and
 * HONE_HOME is "shared", which belongs to OWNER and is private. Only root can take others' ids. */
#ifndef HONE_TESTS_SUPPORT_USERS_H
#define HONE_TESTS_SUPPORT_USERS_H

#include "tests/support/process.h"

#define users_test(function) cmocka_unit_test_setup_teardown(function, users_setup, users_teardown)
int users_setup(void **state);
int users_teardown(void **state);

/* Otherwise prints why such tests are skipped. */
bool can_be_other_users(void);

/* Each has a primary group of the same number. */
enum user { ROOT = 0, OWNER = 61001, STRANGER, READER, TUNER, PRIMARY_READER };

/* READER and TUNER have theirs among many supplementary groups, and TUNER is also among the READERS. */
enum { READERS = PRIMARY_READER, TUNERS = 61100 };

/* This process is that user until the next call, or the end of the test. */
void become(enum user user);

/* `program` is one of hone's, or an absolute path. */
__attribute__((format(printf, 3, 4))) struct process *start_as(enum user user, const char *program, const char *fmt,
                                                               ...);
#define hone_as(user, status, ...) expect_exit(status, start_as(user, "hone", __VA_ARGS__))

#endif
