/* answers/answer.h: the protocol's answer object, and looking one up. */
#ifndef HONE_ANSWERS_ANSWER_H
#define HONE_ANSWERS_ANSWER_H

#include "answers/pool.h"

/* An answer with no config, whose `message` may be NULL. */
cJSON *hone_answer_new(const struct hone_problem *problem, const struct hone_device_info *device, double flops,
                       const char *message);

/* Sets the operation, config and tiling key. */
void hone_answer_set_config(cJSON *answer, const struct hone_binding *binding);

/* Makes it an exact answer. A time of 0 is unknown. */
void hone_answer_set_measured(cJSON *answer, const char *verified, double time_ns, double default_time_ns);

/* Binds the default config of the first of the lineup's operations that has one. */
enum hone_status hone_lineup_default(const struct hone_lineup *lineup, const struct hone_problem *problem,
                                     const struct hone_device_info *device, struct hone_binding *binding,
                                     struct hone_error *err);

/* The answer to the params of a `best` request: "op", "operations", "device", "shape", "tensors" and "attributes", with
 * "explain": true for an "explanation" and "plan": true for a "plan". docs/answers.md has the rules. It counts no miss.
 * Thread-safe; blocks on disk. */
cJSON *hone_answer_look_up(const struct hone_catalog *catalog, const cJSON *request, struct hone_error *err);

/* The same for one of many problems, in a pool that has been opened for `request`. `problem` has the "shape", "tensors"
 * and "attributes". */
cJSON *hone_answer_in_pool(struct hone_pool *pool, const cJSON *request, const cJSON *problem, struct hone_error *err);

/* The two ways in which a stored answer, pin or trial goes stale: it is of another version of `op`, or was measured
 * under another driver. An import does not say which driver measured it, so it never has another. */
bool hone_is_of_operation(const struct hone_operation *op, const cJSON *record);
bool hone_has_other_driver(const struct hone_device_info *device, const cJSON *record);

#endif
