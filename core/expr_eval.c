/* Walks a parsed expression. */
#include "core/expr_node.h"

#include <sys/param.h>

#define MAX_WORK (16 * (uint64_t)HONE_MAX_LIST)

bool hone_expr_charge(struct evaluation *run, uint64_t work)
{
    run->work += work;
    return run->work <= MAX_WORK || fault(run, "it takes too many steps to evaluate (the limit is 16777216)");
}

struct hone_value *hone_expr_new_list(struct evaluation *run, uint64_t count, struct hone_value *list)
{
    if (count > HONE_MAX_LIST) {
        fault(run, "the list is longer than the limit of 1048576 values");
        return NULL;
    }
    if (!hone_expr_charge(run, count + 1))
        return NULL;
    struct hone_value *items = hone_region_alloc(run->lists, count, sizeof *items);
    if (!items)
        fault(run, "out of memory");
    *list = (struct hone_value){ .type = HONE_LIST, .count = (uint32_t)count, .items = items };
    return items;
}

static bool evaluate_node(struct evaluation *run, const struct hone_expr *expr, struct hone_value *result);

/* Most operands are leaves. */
static inline bool evaluate(struct evaluation *run, const struct hone_expr *expr, struct hone_value *result)
{
    if (expr->kind > NODE_SLOT)
        return evaluate_node(run, expr, result);
    *result = expr->kind == NODE_SLOT ? run->slots[expr->slot] : expr->constant;
    return true;
}

/* Lists hold scalars only, which keeps comparing and printing them linear. */
static bool evaluate_item(struct evaluation *run, const struct hone_expr *expr, struct hone_value *item)
{
    return evaluate(run, expr, item) && (item->type < HONE_LIST || fault(run, "a list cannot hold a list"));
}

static bool evaluate_list(struct evaluation *run, const struct hone_expr *expr, struct hone_value *result)
{
    struct hone_value *items = hone_expr_new_list(run, expr->count, result);
    for (uint32_t i = 0; items && i < expr->count; i++)
        if (!evaluate_item(run, expr->operands[i], &items[i]))
            return false;
    return items != NULL;
}

static bool evaluate_call(struct evaluation *run, const struct hone_expr *expr, struct hone_value *result)
{
    struct hone_value few[4], list;
    struct hone_value *args = expr->count <= HONE_COUNT(few) ? few : hone_expr_new_list(run, expr->count, &list);
    for (uint32_t i = 0; args && i < expr->count; i++)
        if (!evaluate(run, expr->operands[i], &args[i]))
            return false;
    return args && expr->function->call(run, expr->function, args, expr->count, result);
}

static bool evaluate_comprehension(struct evaluation *run, const struct hone_expr *expr, struct hone_value *result)
{
    struct hone_value source, *variable = &run->loop_variables[expr->slot];
    struct hone_value outer = *variable; /* An alias may loop at the depth of the comprehension that uses it. */
    if (!evaluate(run, expr->operands[1], &source))
        return false;
    if (source.type != HONE_LIST)
        return fault(run, "'for' needs a list or a range");
    struct hone_value *items = hone_expr_new_list(run, source.count, result);
    if (!items || !hone_expr_charge(run, (uint64_t)source.count * (expr->weight / 16)))
        return false;
    run->looped_terms += (size_t)source.count * (expr->weight - expr->operands[1]->weight);
    result->count = 0;
    for (uint32_t i = 0; i < source.count; i++) {
        struct hone_value keep = hone_bool(true);
        *variable = source.items[i];
        if (expr->count == 3 && !evaluate(run, expr->operands[2], &keep))
            return false;
        if (hone_value_truth(keep) && !evaluate_item(run, expr->operands[0], &items[result->count++]))
            return false;
    }
    *variable = outer;
    return true;
}

static bool evaluate_node(struct evaluation *run, const struct hone_expr *expr, struct hone_value *result)
{
    struct hone_value a, b;
    switch (expr->kind) {
    case NODE_LOOP_VARIABLE:
        *result = run->loop_variables[expr->slot];
        return true;
    case NODE_NOT:
        if (!evaluate(run, expr->operands[0], &a))
            return false;
        *result = hone_bool(!hone_value_truth(a));
        return true;
    case NODE_AND:
    case NODE_OR:
        return evaluate(run, expr->operands[0], result) &&
               (hone_value_truth(*result) == (expr->kind == NODE_OR) || evaluate(run, expr->operands[1], result));
    case NODE_CHOICE:
        return evaluate(run, expr->operands[0], &a) &&
               evaluate(run, expr->operands[hone_value_truth(a) ? 1 : 2], result);
    case NODE_LIST:
        return evaluate_list(run, expr, result);
    case NODE_COMPREHENSION:
        return evaluate_comprehension(run, expr, result);
    case NODE_CALL:
        return evaluate_call(run, expr, result);
    default:
        return evaluate(run, expr->operands[0], &a) && evaluate(run, expr->operands[1], &b) &&
               hone_expr_apply(run, expr->kind, a, b, result);
    }
}

/* Returns the fault, or NULL. */
static const char *run_whole(const struct hone_expr *expr, const struct hone_value *slots, struct hone_region *lists,
                             struct hone_value *result, int64_t *work)
{
    struct hone_region scratch = { 0 };
    struct evaluation run = { .slots = slots, .lists = lists ? lists : &scratch };
    if (evaluate(&run, expr, result) && !lists && result->type >= HONE_LIST)
        run.fault = "it gives a list where one value is needed";
    if (scratch.blocks)
        hone_region_clear(&scratch);
    if (work)
        *work -= (int64_t)(run.work + run.looped_terms);
    return run.fault;
}

enum hone_status hone_expr_eval(const struct hone_expr *expr, const struct hone_value *slots, struct hone_region *lists,
                                struct hone_value *result, struct hone_error *err)
{
    *result = hone_int(0);
    const char *reason = run_whole(expr, slots, lists, result, NULL);
    return reason ? hone_fail(err, HONE_INVALID, "\"%.200s\": %s", expr->text, reason) : HONE_OK;
}

enum hone_status hone_expr_integer(const struct hone_expr *expr, const struct hone_value *slots, int64_t *result,
                                   struct hone_error *err)
{
    struct hone_value value;
    struct hone_label room;
    HONE_TRY(hone_expr_eval(expr, slots, NULL, &value, err));
    if (hone_value_to_integer(value, result))
        return HONE_OK;
    return hone_fail(err, HONE_INVALID, "\"%.200s\" gives %s where an integer is needed", expr->text,
                     hone_value_macro(value, &room));
}

enum hone_status hone_expr_real(const struct hone_expr *expr, const struct hone_value *slots, double *result,
                                struct hone_error *err)
{
    struct hone_value value;
    HONE_TRY(hone_expr_eval(expr, slots, NULL, &value, err));
    if (!hone_value_is_number(value))
        return hone_fail(err, HONE_INVALID, "\"%.200s\" gives text where a number is needed", expr->text);
    *result = hone_value_real(value);
    return HONE_OK;
}

/* Most constraints are sums, products and comparisons of integers, and building a space is bound by them. This takes
 * them in registers, and sets `*unusual` for anything else, overflow included. */
static int64_t plain_node(const struct hone_expr *expr, const struct hone_value *slots, bool *unusual);

static inline int64_t plain(const struct hone_expr *expr, const struct hone_value *slots, bool *unusual)
{
    if (expr->kind > NODE_SLOT)
        return plain_node(expr, slots, unusual);
    const struct hone_value *value = expr->kind == NODE_SLOT ? &slots[expr->slot] : &expr->constant;
    if (!hone_value_is_whole(*value))
        *unusual = true;
    return value->integer;
}

static int64_t plain_node(const struct hone_expr *expr, const struct hone_value *slots, bool *unusual)
{
    if (expr->kind < NODE_ADD || expr->kind > NODE_GREATER_EQUAL)
        return *unusual = true;
    int64_t a = plain(expr->operands[0], slots, unusual), b = plain(expr->operands[1], slots, unusual), result;
    switch (expr->kind) {
    case NODE_ADD:
        return __builtin_add_overflow(a, b, &result) ? (*unusual = true) : result;
    case NODE_MULTIPLY:
        return __builtin_mul_overflow(a, b, &result) ? (*unusual = true) : result;
    case NODE_MODULO:
        return a >= 0 && b > 0 ? a % b : (*unusual = true);
    case NODE_EQUAL:
        return a == b;
    case NODE_LESS:
        return a < b;
    case NODE_LESS_EQUAL:
        return a <= b;
    case NODE_GREATER:
        return a > b;
    case NODE_GREATER_EQUAL:
        return a >= b;
    default:
        return *unusual = true;
    }
}

bool hone_expr_test(const struct hone_expr *expr, const struct hone_value *slots, int64_t *work)
{
    *work -= expr->weight;
    bool unusual = false;
    int64_t truth = plain(expr, slots, &unusual);
    if (!unusual)
        return truth != 0;
    struct hone_value value = hone_int(0);
    return !run_whole(expr, slots, NULL, &value, work) && hone_value_truth(value);
}

bool hone_expr_holds(const struct hone_expr *expr, const struct hone_value *slots)
{
    return hone_expr_test(expr, slots, &(int64_t){ 0 });
}

const char *hone_expr_text(const struct hone_expr *expr)
{
    return expr->text;
}

uint64_t hone_expr_params(const struct hone_expr *expr)
{
    return expr ? expr->params : 0;
}

bool hone_expr_split_and(const struct hone_expr *expr, const struct hone_expr **a, const struct hone_expr **b)
{
    if (expr->kind != NODE_AND)
        return false;
    *a = expr->operands[0];
    *b = expr->operands[1];
    return true;
}

const struct hone_expr *hone_expr_fold(struct hone_region *region, const struct hone_expr *expr,
                                       const struct hone_value *slots)
{
    struct hone_value value = hone_int(0);
    if (expr->kind == NODE_CONSTANT || (expr->params && (expr->count == 0 || expr->kind == NODE_COMPREHENSION)))
        return expr;
    if (!expr->params && run_whole(expr, slots, region, &value, NULL))
        return expr;
    uint32_t count = expr->params ? expr->count : 0;
    struct hone_expr *folded = hone_region_alloc(region, 1, sizeof *folded + count * sizeof(struct hone_expr *));
    if (!folded)
        return expr;
    *folded = expr->params ? *expr : (struct hone_expr){ .kind = NODE_CONSTANT, .constant = value, .text = expr->text };
    folded->weight = 1;
    for (uint32_t i = 0; i < count; i++) {
        folded->operands[i] = hone_expr_fold(region, expr->operands[i], slots);
        folded->weight += folded->operands[i]->weight;
    }
    return folded;
}
