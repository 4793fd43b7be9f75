/* tests/support/store_faults.h: a daemon whose disk fails on demand, harm to the store's file, and what must hold. */
#ifndef HONE_TESTS_SUPPORT_STORE_FAULTS_H
#define HONE_TESTS_SUPPORT_STORE_FAULTS_H

#include "tests/faults/vfs.h"
#include "tests/support/jobs.h"
#include "tests/support/wire.h"

#include <sqlite3.h>

#define TUNED_GEMM "gemm m=64 n=64 k=64 --device sim:910b2"
#define PAGE_BYTES 4096

/* A job_test() in which `disk` controls the daemon that start_faulty_daemon() gives. */
#define fault_test(function) cmocka_unit_test_setup_teardown(function, fault_setup, fault_teardown)
extern struct disk_faults *disk;
int fault_setup(void **state);
int fault_teardown(void **state);
void heal_disk(void);

/* The first does not wait for it to listen. */
struct process *launch_faulty_daemon(void);
struct process *start_faulty_daemon(void);

/* Another program's connection, which has run `sql` and will leave the log as it is. The test's end closes it. */
void open_other_program(const char *sql);
void close_other_program(void);

/* A hash of hone.db and its log, where an empty log counts as none. */
const char *store_bytes(void);

/* Exchanges a page of hone.db, counted from 1, with `bytes`. */
void swap_page(long page, char bytes[PAGE_BYTES]);
long root_page(const char *name);

/* Fails unless the store is sound, has no trial twice, and lists in the job each of `reported`, a reply's trials. */
void assert_nothing_doubled(void);
void assert_trials_kept(struct wire *wire, long long job, const cJSON *reported);

#endif
