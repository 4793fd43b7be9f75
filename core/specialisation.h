/* core/specialisation.h: which problems may share an answer, and which launches a built kernel.
 * docs/specialisation.md has the rules. */
#ifndef HONE_CORE_SPECIALISATION_H
#define HONE_CORE_SPECIALISATION_H

#include "core/plan.h"

struct hone_specialisation {
    /* Equal for the problems of one bucket: the sizes as the operation buckets them, the tensors and attributes, and
     * what each argument contributes. No config changes it. Without buckets, no two problems have the same. */
    struct hone_hash key;
    char text[1024]; /* the key for people; cut off where it is longer */

    /* Equal where the same built kernels serve: the operation, its launches, and all that is compiled in of the config
     * and the arguments. Sizes that are only passed at launch are no part of it. Empty without `launch`. */
    struct hone_hash kernel;
};

/* The one maker of keys, for whoever stores an answer and whoever seeks one. With `launch` NULL, the binding's config
 * is not read. Otherwise it receives the arguments' values and the launches, which pass all but the constexpr ones. */
enum hone_status hone_specialise(const struct hone_binding *binding, struct hone_specialisation *specialisation,
                                 struct hone_plan *launch, struct hone_error *err);

/* Whether any size is bucketed. The built-in operations have none. */
bool hone_has_buckets(const struct hone_operation *op);

/* The largest size in the bucket of `size`, which is a value of the operation's size called `name`. */
int64_t hone_bucket_of(const struct hone_operation *op, const char *name, int64_t size);

/* Steps of hone_operation_parse(): after the shape, and after the rest of an argument. `name` is NULL for the default.
 */
enum hone_status hone_buckets_parse(struct hone_operation *op, struct hone_error *err);
enum hone_status hone_treatment_parse(const struct hone_operation *op, const char *name, struct hone_arg *arg,
                                      struct hone_error *err);

#endif
