/* tests/slurm/cluster.h: a real Slurm cluster of one node, on loopback, that belongs to this process alone.
 *
 * The node has four CPUs and four of the resource "widget". Jobs of the partition "urgent" pre-empt those of "night",
 * which is the default, and of "spare". Each task first sources the file that TEST_PROLOG names, if it is set. */
#ifndef HONE_TESTS_SLURM_CLUSTER_H
#define HONE_TESTS_SLURM_CLUSTER_H

#include "tests/support/process.h"

/* For a group of tests. The first sets SLURM_CONF. cmocka passes over a failure of the second, so ask afterwards
 * whether every process has ended. */
int cluster_setup(void **state);
int cluster_teardown(void **state);
bool cluster_left_nothing(void);

/* A home_test() that cancels whatever jobs it leaves. */
#define cluster_test(function) cmocka_unit_test_setup_teardown(function, home_setup, cluster_test_teardown)
int cluster_test_teardown(void **state);

/* Runs one of Slurm's commands, which must succeed, and gives its output. */
__attribute__((format(printf, 1, 2))) const char *slurm(const char *fmt, ...);

void stop_controller(void);
void start_controller(void);

#endif
