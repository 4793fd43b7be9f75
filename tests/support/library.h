/* tests/support/library.h: a libhone client inside a test, and a cheap operation to look up. */
#ifndef HONE_TESTS_SUPPORT_LIBRARY_H
#define HONE_TESTS_SUPPORT_LIBRARY_H

#include "client/hone.h"
#include "tests/support/kernels.h"

#define library_test(function) cmocka_unit_test_setup_teardown(function, library_setup, library_teardown)

/* A job_test() with a client, which has touched nothing yet, and a query of `gemm` on the simulator by m, n and k. */
extern struct hone_client *client;
extern struct hone_query *simulated;
extern struct hone_fault fault;
int library_setup(void **state);
int library_teardown(void **state);

#define SIZES(...) ((const int64_t[]){ __VA_ARGS__ })
#define ON_SIMULATOR "--device sim:910b2"

/* These fail the test on a fault, and what they return is released at its end. `more` has ' in place of ". */
struct hone_query *prepare(struct hone_client *owner, const char *op, const char *sizes, const char *more);
const struct hone_answer *look_up(const struct hone_query *asked, const int64_t *sizes);

/* Fails unless a call has just failed with `code`, and `text` in its message. */
void expect_fault(bool succeeded, int code, const char *text);

/* How often `hone misses` says that the shape with this size was asked for; 0 if it is not listed. */
long long miss_count(const char *name, long long size);

#endif
