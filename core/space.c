/* Sets a space up, and judges single configs. Counting, listing and sampling are in space_list.c. */
#include "core/space_walk.h"

#include <stdlib.h>
#include <string.h>

/* The value that a tied parameter must have. */
static struct hone_value tied_value(const struct hone_binding *binding, const struct hone_param *param)
{
    size_t tensor = (size_t)(hone_operation_tensor(binding->op, param->tied_to) - binding->op->tensors);
    return binding->slots[HONE_SLOT_TENSORS + 2 * tensor + (param->type == HONE_PARAM_LAYOUT)];
}

static enum hone_status choose_values(struct hone_space *space, size_t p, struct hone_error *err)
{
    const struct hone_param *param = &space->binding.op->params[p];
    const cJSON *replacement = hone_json_get(space->options.params, param->name);
    struct hone_values *values = &space->values[p];
    *values = param->values;
    if (!replacement)
        replacement = hone_json_get(hone_operation_space(space->binding.op, space->options.name), param->name);
    if (replacement)
        HONE_TRY(hone_param_values(&space->region, param, replacement, values, err));
    if (param->tied_to) {
        int64_t at = hone_values_find(*values, tied_value(&space->binding, param));
        space->empty |= at < 0;
        *values = (struct hone_values){ values->items + (at < 0 ? 0 : at), 1 };
    }
    return HONE_OK;
}

/* Splitting at `and` lets each part prune as soon as its own parameters are known. */
static enum hone_status add_rules(struct hone_space *space, const struct hone_expr *expr, struct hone_error *err)
{
    const struct hone_expr *a, *b;
    if (hone_expr_split_and(expr, &a, &b)) {
        HONE_TRY(add_rules(space, a, err));
        return add_rules(space, b, err);
    }
    if (!hone_expr_params(expr)) {
        space->empty |= !hone_expr_holds(expr, space->binding.slots);
        return HONE_OK;
    }
    if (!hone_grow(&space->rules, space->rule_count, sizeof *space->rules))
        return hone_no_memory(err);
    space->rules[space->rule_count++] =
        (struct rule){ hone_expr_fold(&space->region, expr, space->binding.slots), hone_expr_params(expr) };
    return HONE_OK;
}

static uint64_t connected_to(const struct hone_space *space, uint64_t params)
{
    for (uint64_t before = 0; before != params;) {
        before = params;
        params |= params & space->selected ? space->selected : 0;
        for (size_t r = 0; r < space->rule_count; r++)
            params |= params & space->rules[r].params ? space->rules[r].params : 0;
    }
    return params;
}

static bool obeys_rules(struct hone_space *space, const struct hone_config *config)
{
    const struct hone_binding *binding = hone_space_bind(space, config);
    for (size_t r = 0; r < space->rule_count; r++)
        if (!hone_expr_holds(space->rules[r].expr, binding->slots))
            return false;
    return !space->empty && hone_selections_admit(binding->op, space->options.traits, binding->slots, UINT64_MAX);
}

/* Restates a listed row in the space's values. False if they lack one of its own. */
static bool restate(const struct hone_space *space, const uint32_t *row, struct hone_config *config)
{
    const struct hone_operation *op = space->binding.op;
    for (size_t p = 0; p < op->param_count; p++) {
        struct hone_values declared = op->params[p].values, own = space->values[p];
        bool same = own.items == declared.items && own.count == declared.count;
        int64_t at = same ? row[p] : hone_values_find(own, declared.items[row[p]]);
        if (at < 0)
            return false;
        config->at[p] = (uint32_t)at;
    }
    return true;
}

static int by_row(const void *a, const void *b, void *width)
{
    return hone_subset_order(a, b, *(const size_t *)width);
}

static enum hone_status list_members(struct hone_space *space, struct hone_subset listed, struct hone_error *err)
{
    struct hone_subset *members = &space->members;
    struct hone_config config = { 0 };
    size_t row_size = listed.width * sizeof *listed.rows;
    bool reordered = false;
    *members = (struct hone_subset){ hone_region_alloc(&space->region, listed.count, row_size), 0, listed.width };
    if (!members->rows)
        return hone_no_memory(err);
    for (size_t i = 0; i < listed.count; i++) {
        if (!restate(space, hone_subset_row(listed, i), &config) || !obeys_rules(space, &config))
            continue;
        reordered |= hone_subset_order(hone_subset_row(listed, i), config.at, listed.width) != 0;
        memcpy(hone_subset_row(*members, members->count++), config.at, row_size);
    }
    if (reordered)
        qsort_r(members->rows, members->count, row_size, by_row, &members->width);
    space->size = (struct hone_space_size){ 1, (double)members->count, .exact = true, .indexed = true };
    for (size_t p = 0; p < listed.width; p++)
        space->size.total *= space->values[p].count;
    space->measured = true;
    return HONE_OK;
}

static enum hone_status set_up(struct hone_space *space, struct hone_error *err)
{
    const struct hone_operation *op = space->binding.op;
    uint64_t grouped = 0;
    for (size_t p = 0; p < op->param_count; p++)
        HONE_TRY_IN(choose_values(space, p, err), err, "parameter %s", op->params[p].name);
    for (size_t i = 0; i < op->constraints.count; i++)
        HONE_TRY(add_rules(space, op->constraints.items[i], err));
    for (size_t i = 0; i < op->selection_count; i++)
        space->selected |= op->selections[i].params;
    space->empty |= !hone_selections_admit(op, space->options.traits, space->binding.slots, 0);
    if (op->subset.rows)
        return list_members(space, op->subset, err);
    for (size_t p = 0; p < op->param_count; p++)
        if (!(grouped & param_bit(p)))
            grouped |= space->groups[space->group_count++].params = connected_to(space, param_bit(p));
    space->cursor = hone_walk_new(space, grouped, true);
    return space->cursor ? HONE_OK : hone_no_memory(err);
}

struct hone_space *hone_space_new(const struct hone_binding *binding, struct hone_space_options options,
                                  struct hone_error *err)
{
    struct hone_space *space = calloc(1, sizeof *space);
    if (space) {
        space->binding = *binding;
        space->options = options;
    }
    if ((space ? set_up(space, err) : hone_no_memory(err)) == HONE_OK)
        return space;
    hone_space_free(space);
    return NULL;
}

void hone_space_free(struct hone_space *space)
{
    if (!space)
        return;
    for (size_t g = 0; g < space->group_count; g++)
        free(space->groups[g].rows);
    free(space->rules);
    hone_region_clear(&space->region);
    free(space);
}

const struct hone_operation *hone_space_operation(const struct hone_space *space)
{
    return space->binding.op;
}

struct hone_values hone_space_values(const struct hone_space *space, size_t param)
{
    return space->values[param];
}

const struct hone_binding *hone_space_bind(struct hone_space *space, const struct hone_config *config)
{
    for (size_t p = 0; p < space->binding.op->param_count; p++)
        space->binding.slots[HONE_SLOT_PARAMS + p] = space->values[p].items[config->at[p]];
    return &space->binding;
}

bool hone_space_allows(struct hone_space *space, const struct hone_config *config)
{
    return space->members.rows ? hone_subset_find(space->members, config->at) >= 0 : obeys_rules(space, config);
}

bool hone_space_locate(struct hone_space *space, const struct hone_binding *binding, struct hone_config *config)
{
    *config = (struct hone_config){ 0 };
    for (size_t p = 0; p < space->binding.op->param_count; p++) {
        int64_t at = hone_values_find(space->values[p], binding->slots[HONE_SLOT_PARAMS + p]);
        if (at < 0)
            return false;
        config->at[p] = (uint32_t)at;
    }
    return hone_space_allows(space, config);
}

bool hone_space_default(struct hone_space *space, struct hone_config *config)
{
    const struct hone_operation *op = space->binding.op;
    *config = (struct hone_config){ 0 };
    for (size_t p = 0; p < op->param_count; p++) {
        struct hone_error ignored;
        struct hone_value value;
        if (op->params[p].initial &&
            hone_expr_eval(op->params[p].initial, space->binding.slots, NULL, &value, &ignored) == HONE_OK) {
            if (value.type == HONE_FLOAT) /* Rounded as the listed values were. */
                hone_param_value(&op->params[p], &(cJSON){ .type = cJSON_Number, .valuedouble = value.real }, &value,
                                 &ignored);
            int64_t at = hone_values_find(space->values[p], value);
            config->at[p] = at < 0 ? 0 : (uint32_t)at;
        }
    }
    uint64_t random = 0;
    return hone_space_allows(space, config) || hone_space_first(space, config) ||
           hone_space_sample(space, &random, config);
}

enum hone_status hone_config_check(const struct hone_binding *binding, struct hone_traits traits,
                                   struct hone_error *err)
{
    const struct hone_operation *op = binding->op;
    for (size_t p = 0; p < op->param_count; p++) {
        const struct hone_param *param = &op->params[p];
        if (param->tied_to && !hone_value_equal(binding->slots[HONE_SLOT_PARAMS + p], tied_value(binding, param)))
            return hone_fail(err, HONE_INVALID, "%s is tied to %s, which is %s", param->name, param->tied_to,
                             tied_value(binding, param).text);
    }
    for (size_t i = 0; i < op->constraints.count; i++) {
        struct hone_value value;
        HONE_TRY_IN(hone_expr_eval(op->constraints.items[i], binding->slots, NULL, &value, err), err,
                    "rejected by the constraint");
        if (!hone_value_truth(value))
            return hone_fail(err, HONE_INVALID, "rejected by the constraint \"%s\"",
                             hone_expr_text(op->constraints.items[i]));
    }
    if (op->subset.rows && hone_subset_locate(op->subset, op->params, binding->slots + HONE_SLOT_PARAMS) < 0)
        return hone_fail(err, HONE_INVALID, "it is not among the %s configs", op->replay ? "recorded" : "listed");
    return hone_selections_admit(op, traits, binding->slots, UINT64_MAX)
               ? HONE_OK
               : hone_fail(err, HONE_INVALID, "no selection admits it");
}

enum hone_status hone_space_check_name(const struct hone_operation *const *ops, size_t count, const char *name,
                                       struct hone_error *err)
{
    const char *known[32] = { "default" };
    size_t known_count = 1;
    const cJSON *space;
    for (size_t i = 0; i < count; i++)
        cJSON_ArrayForEach (space, hone_json_get(ops[i]->document, "spaces"))
            if (known_count < HONE_COUNT(known) && hone_name_index(space->string, known, known_count) < 0)
                known[known_count++] = space->string;
    if (name && hone_name_index(name, known, known_count) < 0)
        return hone_fail(err, HONE_INVALID, "unknown space '%s'; %s", name,
                         hone_suggest(name, known, known_count).text);
    return HONE_OK;
}

enum hone_status hone_bind_default(struct hone_binding *binding, struct hone_error *err)
{
    struct hone_config config;
    struct hone_space *space = hone_space_new(binding, HONE_WHOLE_SPACE, err);
    if (!space)
        return hone_failure(err);
    bool found = hone_space_default(space, &config);
    if (found)
        *binding = *hone_space_bind(space, &config);
    hone_space_free(space);
    return found ? HONE_OK : hone_fail(err, HONE_UNSUPPORTED, "its constraints allow no config for this problem");
}
