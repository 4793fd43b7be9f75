/* ops/builtin.h: the operations that are embedded at build time. */
#ifndef HONE_OPS_BUILTIN_H
#define HONE_OPS_BUILTIN_H

#include "core/operation.h"

#define HONE_MAX_BUILTINS 8 /* of one subkind on one back end */

struct hone_builtins {
    const struct hone_operation *const *items;
    size_t count;
};

/* The operations of `op` ("gemm/basic") for a back end, in order of preference; there may be none. A NULL `backend`
 * means the first that has any. They are parsed when first asked for and never freed. All of this is thread-safe. */
struct hone_builtins hone_builtins_of(const char *op, const char *backend);

/* The first of those, or NULL. */
const struct hone_operation *hone_builtin_signature(const char *op, const char *backend);

bool hone_has_builtins(const char *op, const char *backend);

/* Whether a user's operation that is called `op` takes the name from the built-in ones, unless it "competes". */
bool hone_builtins_yield(const char *op, const char *backend);

/* Whether nothing that hone knows of a built-in subkind applies to `op`. `has_reference` is false where its default
 * config serves as one. */
bool hone_stands_apart(const struct hone_operation *op, bool has_reference);

/* Names a pair of subkind and back end that has built-in operations, without parsing them. False past the last. */
bool hone_builtin_subkind(size_t index, const char **op, const char **backend);

/* Those of every pair, which takes milliseconds the first time. */
struct hone_builtins hone_builtins(void);

#endif
