/* tests/support/test_device.h: configs checked one by one by a worker, on the real OpenCL device or under Oclgrind,
 * which interprets a kernel and reports the races and bad accesses that a real device may hide. An
 * Oclgrind device is some thousand times slower. */
#ifndef HONE_TESTS_SUPPORT_TEST_DEVICE_H
#define HONE_TESTS_SUPPORT_TEST_DEVICE_H

#include "core/device.h"
#include "tests/support/home.h"
#include "tests/support/worker_link.h"

enum test_device_kind {
    REAL_DEVICE, /* the first GPU, else the first device */
    OCLGRIND_GPU,
    OCLGRIND_CPU, /* the same, but operations see a CPU */
    SIMULATOR,
};

struct test_device {
    enum test_device_kind kind;
    struct hone_device_info info;
    struct worker_link worker;
    int shared_fd;
};

/* A test has one device, which must be static, since its teardown closes it. */
#define device_test(function) cmocka_unit_test_setup_teardown(function, home_setup, test_device_teardown)
void test_device_open(struct test_device *device, enum test_device_kind kind);
int test_device_teardown(void **state);

/* Loads an operation's document with a problem, and makes the reference. Fails the test if that cannot be done. */
void test_device_load(struct test_device *device, const cJSON *operation, const cJSON *problem);
const char *test_device_try_load(struct test_device *device, const cJSON *operation,
                                 const cJSON *problem); /* Gives "", or the worker's refusal. */

/* Checks a config of the loaded operation. Gives "" if it is right, else what Oclgrind or the worker holds against it.
 * After a fault, load the problem again: the worker is a new one. */
const char *test_device_fault(struct test_device *device, const cJSON *config);

/* Replaces the range of a sweep's cases by any that the environment's `variable` gives, such as 7 or 100-299. */
void cases_from_environment(const char *variable, unsigned *first, unsigned *last);

/* Leaves out the tests whose names do not match the pattern in `variable`, if that is set. */
void tests_from_environment(const char *variable);

#endif
