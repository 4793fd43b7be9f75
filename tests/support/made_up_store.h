/* tests/support/made_up_store.h: lookups in a store whose trials are made up, so that each rule can be seen alone. */
#ifndef HONE_TESTS_SUPPORT_MADE_UP_STORE_H
#define HONE_TESTS_SUPPORT_MADE_UP_STORE_H

#include "answers/question.h"
#include "tests/support/home.h"

#define answers_test(function) cmocka_unit_test_setup_teardown(function, answers_setup, answers_teardown)
#define assert_ok(call) assert_string_equal((call) == HONE_OK ? "ok" : made.err.message, "ok")
#define HISTORY(...) ((const struct made_up[]){ __VA_ARGS__, { 0 } })
#define INPUT(members) "{" members "'name': 'X', 'size': 16, 'access': 'read'}"
#define PATH "hone.db"

/* A trial of the config T. */
struct made_up {
    int tile;
    double ns; /* or minus the status of a failure */
};

extern struct made_up_store {
    struct hone_device_info device;
    struct hone_catalog catalog;
    struct hone_operation *op; /* as last declared */
    struct hone_error err;
    int64_t job;
} made;

int answers_setup(void **state);
int answers_teardown(void **state);

/* Registers mine/basic with the sizes, further members and first arguments given. */
void declare_with(const char *sizes, const char *members, const char *args);
void declare(const char *sizes, const char *members);

/* `settings` are sizes, tensors and attributes alike, which a request may all give as its shape. */
cJSON *request(const char *settings, const char *members);

/* Stores the trials, as a job does before it has finished the problem. The first is the answer if it is correct. */
struct hone_trial_place tried(const char *settings, const struct made_up *trials, struct hone_new_answer *answer);

/* The same, to the end. If the first trial failed, the answer is withdrawn. Gives the problem's id. */
int64_t tuned(const char *settings, const struct made_up *trials);

/* Keeps a result, or fails with the last error if there is none. */
const cJSON *got(cJSON *json);

/* Looks a problem up, fails unless its answer has this match and config, and gives it. */
const cJSON *expect(const char *settings, const char *match, int tile);
const char *why(const cJSON *answer);

/* From 1 to 2^doublings, evenly on a log scale. */
int64_t random_size(uint64_t *seed, unsigned doublings);

#endif
