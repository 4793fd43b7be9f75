/* tests/support/stores.h: several stores, one after another, inside a home_test(). */
#ifndef HONE_TESTS_SUPPORT_STORES_H
#define HONE_TESTS_SUPPORT_STORES_H

#include "tests/support/interchange.h"

#define LAB " --device sim:lab"
/* Six configs, of which the default is not the best. */
#define SIX_CONFIGS " --param l1_m=32,64,128 --param l1_n=128,256 --param l1_k=256 --param l0_k=64"

/* Describes sim:lab, a 910B2 with these further members, in which ' stands for ". */
void set_chip(const char *members);

/* Backs the store up, and leaves none. */
void set_store_aside(const char *file);

/* Everything that a merge carries, as text that has no ids and so is the same in equal stores. */
const char *store_content(void);

/* Writes mine.json, which for n=4 copies a data file that holds these 16 characters. */
void write_copying_operation(const char *data);

#endif
