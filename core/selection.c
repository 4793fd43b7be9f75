#include "core/selection.h"

#define MAX_PAIRS (1 << 27)

static const char *const kernel_type_names[HONE_MAX_KERNEL_TYPE + 1] = {
    [0] = "aiv_only",    [1] = "aic_only", [4] = "mix_aiv_1_0", [5] = "mix_aic_1_0", [6] = "mix_aic_1_1",
    [7] = "mix_aic_1_2", [8] = "aicore",   [9] = "vectorcore",  [10] = "mix_aicore", [11] = "mix_vector_core",
};

static const struct hone_field fields[] = {
    { "params", cJSON_Object, true },
    { "kernel_type", cJSON_String | cJSON_Number, false },
    { "deterministic", HONE_JSON_BOOL, false },
};

enum hone_status hone_traits_parse(const cJSON *json, struct hone_traits *traits, struct hone_error *err)
{
    static const struct hone_param code = { .type = HONE_PARAM_KERNEL_TYPE };
    const cJSON *type = hone_json_get(json, "kernel_type"), *deterministic = hone_json_get(json, "deterministic");
    const char *name = hone_json_text(json, "kernel_type", "");
    struct hone_value number;
    traits->deterministic = deterministic ? cJSON_IsTrue(deterministic) : HONE_UNSTATED;
    traits->kernel_type = hone_name_index(name, kernel_type_names, HONE_COUNT(kernel_type_names));
    if (!type || traits->kernel_type >= 0)
        return HONE_OK;
    if (hone_param_value(&code, type, &number, err) != HONE_OK)
        return hone_fail(err, HONE_INVALID, "'kernel_type' must be a code from 0 to %d or a name; %s",
                         HONE_MAX_KERNEL_TYPE,
                         hone_suggest(name, kernel_type_names, HONE_COUNT(kernel_type_names)).text);
    traits->kernel_type = (int)number.integer;
    return HONE_OK;
}

/* `pairs` counts down the comparisons that all selections may take, which bounds their time and memory. */
static enum hone_status parse_subset(struct hone_operation *op, const cJSON *json, struct hone_selection *selection,
                                     int64_t *pairs, struct hone_error *err)
{
    size_t p;
    struct hone_label room;
    HONE_TRY(hone_operation_param(op, json->string, &p, err));
    struct hone_values *values = &selection->values[p];
    HONE_TRY_IN(hone_param_values(&op->region, &op->params[p], json, values, err), err, "%s", json->string);
    if ((*pairs -= (int64_t)values->count * op->params[p].values.count) < 0)
        return hone_fail(err, HONE_INVALID,
                         "%s: the selections list too many values; bound long ranges with constraints", json->string);
    for (uint32_t i = 0; i < values->count; i++)
        if (hone_values_find(op->params[p].values, values->items[i]) < 0)
            return hone_fail(err, HONE_INVALID, "%s: %s is not among its declared values", json->string,
                             hone_value_macro(values->items[i], &room));
    selection->params |= UINT64_C(1) << p;
    return HONE_OK;
}

static enum hone_status parse_selection(struct hone_operation *op, const cJSON *json, struct hone_selection *selection,
                                        int64_t *pairs, struct hone_error *err)
{
    const cJSON *subset;
    HONE_TRY(hone_json_check(json, fields, HONE_COUNT(fields), err));
    selection->values = hone_region_alloc(&op->region, op->param_count, sizeof *selection->values);
    if (!selection->values)
        return hone_no_memory(err);
    cJSON_ArrayForEach (subset, hone_json_get(json, "params"))
        HONE_TRY(parse_subset(op, subset, selection, pairs, err));
    return hone_traits_parse(json, &selection->traits, err);
}

enum hone_status hone_selections_parse(struct hone_operation *op, const cJSON *list, struct hone_error *err)
{
    const cJSON *json;
    int64_t pairs = MAX_PAIRS;
    if (cJSON_GetArraySize(list) > HONE_MAX_SELECTIONS)
        return hone_fail(err, HONE_INVALID, "selections: there are more than the limit of %d", HONE_MAX_SELECTIONS);
    op->selections = hone_region_alloc(&op->region, (size_t)cJSON_GetArraySize(list), sizeof *op->selections);
    if (!op->selections)
        return hone_no_memory(err);
    cJSON_ArrayForEach (json, list) {
        size_t at = op->selection_count++;
        HONE_TRY_IN(parse_selection(op, json, &op->selections[at], &pairs, err), err, "selections[%zu]", at);
    }
    return HONE_OK;
}

static bool admits(const struct hone_selection *selection, struct hone_traits wanted, const struct hone_value *slots,
                   uint64_t assigned)
{
    if ((wanted.kernel_type != HONE_UNSTATED && wanted.kernel_type != selection->traits.kernel_type) ||
        (wanted.deterministic != HONE_UNSTATED && wanted.deterministic != (selection->traits.deterministic == 1)))
        return false;
    for (uint64_t left = selection->params & assigned; left; left &= left - 1) {
        int p = __builtin_ctzll(left);
        if (hone_values_find(selection->values[p], slots[HONE_SLOT_PARAMS + p]) < 0)
            return false;
    }
    return true;
}

bool hone_selections_admit(const struct hone_operation *op, struct hone_traits wanted, const struct hone_value *slots,
                           uint64_t assigned)
{
    static const struct hone_selection everything = { .traits = { HONE_UNSTATED, HONE_UNSTATED } };
    for (size_t i = 0; i < op->selection_count; i++)
        if (admits(&op->selections[i], wanted, slots, assigned))
            return true;
    return op->selection_count == 0 && admits(&everything, wanted, slots, assigned);
}
