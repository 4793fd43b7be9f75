/* T1's ReferenceArguments. */
#include "proto/formats/t1_arguments.h"

#include <math.h>

enum method { SIDE_BY_SIDE, RELATIVE, SUMMED };
static const char *const method_names[] = { "SideBySideComparison", "SideBySideRelativeComparison",
                                            "AbsoluteDifference" };

static const struct hone_field reference_fields[] = {
    { "TargetName", cJSON_String, true },
    { "ValidationMethod", cJSON_String, false },
    { "ValidationThreshold", cJSON_Number | cJSON_String, false },
    T1_FILL_FIELDS,
};

/* An operation has one tolerance, so the tightest threshold holds for all outputs. */
static enum hone_status read_threshold(struct t1_reader *reader, const cJSON *json, struct t1_arguments *args,
                                       const struct t1_argument *target, struct hone_error *err)
{
    int method = SIDE_BY_SIDE;
    struct t1_expr expr = { 0 };
    const cJSON *stated = hone_json_get(json, "ValidationThreshold");
    HONE_TRY(hone_t1_choice(json, "ValidationMethod", method_names, HONE_COUNT(method_names), &method, err));
    if (stated)
        HONE_TRY_IN(hone_t1_expr(reader, stated, T1_FIXED, &expr, err), err, "ValidationThreshold");
    double threshold = expr.value;
    if (threshold < 0)
        return hone_fail(err, HONE_INVALID, "ValidationThreshold: must be 0 or more");
    if (!stated || hone_dtypes[target->dtype].epsilon == 0)
        return HONE_OK;
    if (args->method >= 0 && args->method != method)
        return hone_fail(err, HONE_UNSUPPORTED, "ValidationMethod: an earlier reference has %s, and all must share one",
                         method_names[args->method]);
    if (args->method < 0)
        cJSON_AddObjectToObject(reader->document, "tolerance");
    args->method = method;

    cJSON *tolerance = hone_json_get(reader->document, "tolerance");
    const char *key = method == RELATIVE ? "relative" : "absolute";
    if (method == SUMMED) /* Elements are judged one by one, so each gets its share of the sum. */
        threshold /= target->items * target->per_item;
    hone_json_put(tolerance, key, cJSON_CreateNumber(fmin(threshold, hone_json_number(tolerance, key, threshold))));
    if (method == SIDE_BY_SIDE)
        hone_json_put(tolerance, "relative", cJSON_CreateNumber(0));
    return HONE_OK;
}

enum hone_status hone_t1_reference(struct t1_reader *reader, cJSON *json, void *state, struct hone_error *err)
{
    struct t1_arguments *args = state;
    struct t1_expr size;
    HONE_TRY(hone_t1_check(json, reference_fields, HONE_COUNT(reference_fields), err));
    const char *name = hone_json_text(json, "TargetName", "");
    int position = hone_name_index(name, args->names, args->count);
    if (position < 0)
        return hone_fail(err, HONE_INVALID, "TargetName: unknown argument '%s'; %s", name,
                         hone_suggest(name, args->names, args->count).text);
    struct t1_argument *target = &args->items[position];
    if (!target->output)
        return hone_fail(err, HONE_INVALID, "TargetName: '%s' is not a WriteOnly or ReadWrite Vector", name);
    if (hone_json_get(target->json, "expect"))
        return hone_fail(err, HONE_INVALID, "TargetName: '%s' already has a reference", name);
    if (hone_json_get(json, "Size")) {
        HONE_TRY_IN(hone_t1_count(reader, hone_json_get(json, "Size"), T1_FIXED, &size, err), err, "Size");
        if (size.value != target->items)
            return hone_fail(err, HONE_UNSUPPORTED, "Size: must be that of '%s', %.0f", name, target->items);
    }
    HONE_TRY(hone_t1_content(reader, json, target, "expect", err));
    const cJSON *expect = hone_json_get(target->json, "expect");
    if (!expect || hone_json_get(expect, "random"))
        return hone_fail(err, HONE_INVALID, "FillType: a reference must be Constant, Generator or BinaryRaw");
    return read_threshold(reader, json, args, target, err);
}
