/* core/expr.h: a subset of Python's expressions, parsed once and evaluated many times. Never executed as code.
 * Integers are 64 bits wide, and overflow is an error. A parsed expression is immutable and may be shared by threads.
 */
#ifndef HONE_CORE_EXPR_H
#define HONE_CORE_EXPR_H

#include "core/region.h"
#include "core/value.h"

#define HONE_MAX_LIST (1 << 20)

struct hone_expr;

/* A name that expressions may use: the value in a slot, or another expression. */
struct hone_name {
    const char *name;
    unsigned slot;
    uint64_t params; /* the parameters that the slot stands for, a bit each */
    const struct hone_expr *alias;
};

/* A later name hides an earlier one. */
struct hone_scope {
    const struct hone_name *names;
    size_t count;
};

/* The result lives in `region`. An error gives the column and, for an unknown name, the nearest known one. */
enum hone_status hone_expr_parse(struct hone_region *region, const char *text, struct hone_scope scope,
                                 const struct hone_expr **expr, struct hone_error *err);

/* A JSON string is parsed, a number or boolean is a constant, and NULL gives a NULL expression. */
enum hone_status hone_expr_from_json(struct hone_region *region, const cJSON *json, struct hone_scope scope,
                                     const struct hone_expr **expr, struct hone_error *err);

/* NULL when memory runs out. */
const struct hone_expr *hone_expr_constant(struct hone_region *region, struct hone_value value);

const char *hone_expr_text(const struct hone_expr *expr);

/* The parameters that the result depends on, a bit each. */
uint64_t hone_expr_params(const struct hone_expr *expr);

/* If `expr` is `a and b`, gives the two sides. */
bool hone_expr_split_and(const struct hone_expr *expr, const struct hone_expr **a, const struct hone_expr **b);

/* `expr` with whatever depends on no parameter worked out once from `slots`. It may share nodes with `expr`, and is
 * `expr` itself when memory runs out. */
const struct hone_expr *hone_expr_fold(struct hone_region *region, const struct hone_expr *expr,
                                       const struct hone_value *slots);

/* Lists in the result live in `lists`; with a NULL region the result must not be a list. */
enum hone_status hone_expr_eval(const struct hone_expr *expr, const struct hone_value *slots, struct hone_region *lists,
                                struct hone_value *result, struct hone_error *err);

enum hone_status hone_expr_integer(const struct hone_expr *expr, const struct hone_value *slots, int64_t *result,
                                   struct hone_error *err);
enum hone_status hone_expr_real(const struct hone_expr *expr, const struct hone_value *slots, double *result,
                                struct hone_error *err);

/* Whether a condition is true. One that cannot be evaluated, such as `n % 0 == 0`, is not. */
bool hone_expr_holds(const struct hone_expr *expr, const struct hone_value *slots);

/* The same, taking what it cost from `*work`: a unit for each use of a term, and each list item made or visited. */
bool hone_expr_test(const struct hone_expr *expr, const struct hone_value *slots, int64_t *work);

#endif
