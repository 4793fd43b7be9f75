/* ops/fused/calls.h: the kinds of call that a fused graph is made of. Each is one row of the table in calls.c. */
#ifndef HONE_OPS_FUSED_CALLS_H
#define HONE_OPS_FUSED_CALLS_H

#include <stdbool.h>
#include <stddef.h>

#define HONE_CALL_MAX_INPUTS 3

enum hone_place { HONE_IN_MEMORY, HONE_IN_VECTOR, HONE_IN_MASK };

enum hone_call_role {
    HONE_CALL_LOAD,      /* from memory, an element for each lane */
    HONE_CALL_BROADCAST, /* from memory, one element for all lanes: the load of a scalar or a column vector */
    HONE_CALL_CONSTANT,  /* the call's `constant` in all lanes; `rows` and `cols` get theirs when the graph is bound */
    HONE_CALL_MAP,       /* lane by lane: arithmetic, maths, compare, select, cast */
    HONE_CALL_REDUCE,    /* a whole row, folded into one value in all lanes */
    HONE_CALL_STORE,     /* to memory, rounded to the nearest even and saturated */
    HONE_CALL_DEFINED,   /* short for other calls, which take its place in a graph */
};

/* What a vector core spends on one register. */
enum hone_call_cost {
    HONE_COST_MOVE,
    HONE_COST_SIMPLE,
    HONE_COST_CAST,
    HONE_COST_DIVIDE,
    HONE_COST_TRANSCENDENTAL,
    HONE_COST_REDUCE,
    HONE_COST_COUNT
};

/* out[i] from in[0][i], in[1][i] and so on. A mask is 0 or 1. Registers hold fp32, so the caller rounds each result to
 * float. `out` may be one of the inputs. */
typedef void hone_call_host(size_t count, const double *const *in, double *out);

struct hone_call_kind {
    const char *name;     /* unique */
    const char *spelling; /* the function or operator of an expression, or "" */
    enum hone_call_role role;
    const char *takes; /* a letter for each input: v for a vector register, m for a mask register, M for memory */
    char gives;        /* the same for the output */
    enum hone_call_cost cost;

    /* A map or a reduction has these. A reduction's combine two values, starting from `identity`. */
    const char *opencl; /* $a, $b and $c stand for the inputs */
    hone_call_host *host;
    double identity;

    double ulps; /* a device's error in fp32 units in the last place: 0 if exact, 0.5 if correctly rounded */

    const char *definition; /* of a defined call: an expression in a, b and c */
};

extern const struct hone_call_kind hone_call_kinds[];
extern const size_t hone_call_kind_count;

/* The kind must exist. */
const struct hone_call_kind *hone_call_named(const char *name);

/* The kind that is written `spelling`, in any letter case, with that many inputs; or NULL. */
const struct hone_call_kind *hone_call_spelled(const char *spelling, size_t input_count);

#endif
