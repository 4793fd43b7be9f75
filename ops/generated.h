/* ops/generated.h: the built-in operations that are made for an expression, which a problem gives as its attribute
 * `expr` or `epilogue`. They depend on the expression alone, and the latest are kept. All of this is thread-safe. */
#ifndef HONE_OPS_GENERATED_H
#define HONE_OPS_GENERATED_H

#include "core/problem.h"
#include "ops/builtin.h"

/* The attribute by which a built-in operation takes an expression, or NULL. */
const char *hone_expression_attribute(const struct hone_operation *op);

/* Whether it only holds the place of the operations that an expression gives. */
bool hone_needs_expression(const struct hone_operation *op);

/* Takes a share in the operations that stand in for the `plain` ones of a subkind on the problem `json`. They are the
 * plain ones themselves unless it has an expression, and after a failure there are none. */
enum hone_status hone_generated_share(struct hone_builtins plain, const cJSON *json, struct hone_builtins *operations,
                                      struct hone_error *err);
void hone_generated_release(struct hone_builtins operations); /* Accepts any operations. */

/* The counterpart of one plain operation, for the caller to free. On failure, returns NULL. */
struct hone_operation *hone_generated_copy(const struct hone_operation *plain, const cJSON *json,
                                           struct hone_error *err);

/* hone_problem_parse() for the first of such operations. It also refuses an impossible broadcast, and gives the
 * expression its canonical spelling, which the problem borrows from the operation. */
enum hone_status hone_generated_read(const struct hone_operation *signature, const cJSON *json,
                                     struct hone_problem *problem, struct hone_error *err);

#endif
