/* tests/support/interchange.h: what the tests of export and import share, inside a home_test(). */
#ifndef HONE_TESTS_SUPPORT_INTERCHANGE_H
#define HONE_TESTS_SUPPORT_INTERCHANGE_H

#include "tests/support/kernels.h"

#define SIM " --device sim:910b2"

/* Stops the daemon and deletes its store. */
void empty_store(void);

/* The list of answers that `hone export` gives with these arguments. */
const cJSON *exported(const char *arguments);

/* Writes mine.json with the given "params", whose kernel is never built. */
void write_unbuilt_operation(const char *params);

/* Imports a list of answers of mine.json, and gives the result. */
const cJSON *import_answers(const cJSON *answers);

/* Fails unless the two lists agree, item by item, in the members that are named, with spaces between them. */
void assert_alike(const cJSON *left, const cJSON *right, const char *members);

#endif
