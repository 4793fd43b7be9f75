/* core/expr_node.h: the tree that the expression parser builds and the evaluator walks. Private to core/expr_*.c. */
#ifndef HONE_CORE_EXPR_NODE_H
#define HONE_CORE_EXPR_NODE_H

#include "core/expr.h"

#define MAX_LOOP_DEPTH 8

enum node_kind {
    NODE_CONSTANT,
    NODE_SLOT,
    NODE_LOOP_VARIABLE,
    NODE_ADD,
    NODE_SUBTRACT,
    NODE_MULTIPLY,
    NODE_DIVIDE,
    NODE_FLOOR_DIVIDE,
    NODE_MODULO,
    NODE_POWER,
    NODE_BIT_AND,
    NODE_BIT_OR,
    NODE_BIT_XOR,
    NODE_SHIFT_LEFT,
    NODE_SHIFT_RIGHT,
    NODE_EQUAL,
    NODE_NOT_EQUAL,
    NODE_LESS,
    NODE_LESS_EQUAL,
    NODE_GREATER,
    NODE_GREATER_EQUAL,
    NODE_IN,
    NODE_NOT_IN,
    NODE_INDEX,
    NODE_NOT,
    NODE_AND,
    NODE_OR,
    NODE_CHOICE,        /* condition, then, else */
    NODE_LIST,          /* items */
    NODE_COMPREHENSION, /* item, source, and perhaps a filter */
    NODE_CALL,          /* arguments */
};

/* One evaluation. Functions that take it return false after setting `fault` to a static string. */
struct evaluation {
    const struct hone_value *slots;
    struct hone_region *lists;
    size_t work;         /* list items made or visited, which is bounded */
    size_t looped_terms; /* in comprehensions, once for each item */
    const char *fault;
    struct hone_value loop_variables[MAX_LOOP_DEPTH];
};

struct function {
    const char *name;
    uint32_t min_args, max_args;
    bool (*call)(struct evaluation *run, const struct function *self, const struct hone_value *args, uint32_t count,
                 struct hone_value *result);
    double (*math)(double);
};

struct hone_expr {
    enum node_kind kind;
    unsigned slot; /* or the loop's depth */
    struct hone_value constant;
    const struct function *function;
    const char *text; /* of the whole expression that this node belongs to */
    uint64_t params;
    unsigned depth, weight; /* with aliases expanded */
    uint32_t count;
    const struct hone_expr *operands[];
};

extern const struct function hone_expr_functions[];
extern const size_t hone_expr_function_count;

static inline bool fault(struct evaluation *run, const char *reason)
{
    run->fault = reason;
    return false;
}

/* Counts `work` against the evaluation's bound. */
bool hone_expr_charge(struct evaluation *run, uint64_t work);

/* Makes `*list` a list of `count` items and returns them to be filled, or NULL. */
struct hone_value *hone_expr_new_list(struct evaluation *run, uint64_t count, struct hone_value *list);

/* Applies a binary operator, from NODE_ADD to NODE_INDEX. */
bool hone_expr_apply(struct evaluation *run, enum node_kind kind, struct hone_value a, struct hone_value b,
                     struct hone_value *result);

#endif
