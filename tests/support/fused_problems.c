#include "tests/support/fused_problems.h"

#include "tests/support/chance.h"

#include <ctype.h>

struct drawer {
    uint64_t *random;
    bool is_epilogue;
    const char *names[6];
    size_t name_count;
};

/* A defined call's row does not say what it gives. */
static char gives(const struct hone_call_kind *kind)
{
    return strcmp(kind->name, "isnan") == 0 ? 'm' : kind->gives;
}

static bool needs_rows(const struct hone_call_kind *kind)
{
    return kind->role == HONE_CALL_REDUCE || kind->role == HONE_CALL_CONSTANT || strcmp(kind->name, "mean") == 0;
}

/* Arithmetic joins the rest together, and reductions shape the kernel, so both come more often than their share. */
static const struct hone_call_kind *draw_kind(struct drawer *d, char wanted, int depth)
{
    static const char *const common[] = { "add", "subtract", "multiply", "multiply", "select", "row_sum", "row_max" };
    for (;;) {
        const struct hone_call_kind *kind = once_in(d->random, 2)
                                                ? hone_call_named(ONE_OF(d->random, common))
                                                : &hone_call_kinds[hone_random_below(d->random, hone_call_kind_count)];
        if (kind->spelling[0] && gives(kind) == wanted && !(d->is_epilogue && needs_rows(kind)) &&
            (depth > 0 || kind->takes[0] == 'v'))
            return kind;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it
static const char *draw_term(struct drawer *d, char wanted, int depth)
{
    static const char *const constants[] = { "0", "1", "2", "0.5", "(-1)", "0.1", "3", "100", "1e-3", "37.5" };
    if (wanted == 'v' && (depth <= 0 || once_in(d->random, 8)))
        return once_in(d->random, 5) ? ONE_OF(d->random, constants)
                                     : d->names[hone_random_below(d->random, d->name_count)];
    const struct hone_call_kind *kind = draw_kind(d, wanted, depth);
    const char *terms[HONE_CALL_MAX_INPUTS] = { "", "", "" }, *spelling = kind->spelling;
    size_t count = strlen(kind->takes);
    for (size_t i = 0; i < count; i++)
        terms[i] = draw_term(d, kind->takes[i], depth - 1);
    if (count == 0)
        return spelling;
    if (!isalpha((unsigned char)spelling[0]) || (kind->takes[0] == 'm' && kind->gives == 'm'))
        return count == 1 ? format("(%s %s)", spelling, terms[0]) : format("(%s %s %s)", terms[0], spelling, terms[1]);
    return format("%s(%s%s%s%s%s)", spelling, terms[0], count > 1 ? ", " : "", terms[1], count > 2 ? ", " : "",
                  terms[2]);
}

/* One that reads `name`. */
static const char *draw_value(struct drawer *d, const char *name)
{
    const char *value;
    do
        value = draw_term(d, 'v', 2 + (int)hone_random_below(d->random, 2));
    while (!strstr(value, name));
    return value;
}

const char *draw_fused_expression(uint64_t *random)
{
    static const char *const assigned[] = { "y0", "y1", "y2" };
    struct drawer d = { random, .names = { "x0", "x1", "x2" }, .name_count = 1 + hone_random_below(random, 3) };
    const char *text = "";
    for (size_t i = 0, count = 1 + hone_random_below(random, HONE_COUNT(assigned));
         i < count && i < HONE_COUNT(assigned); i++) {
        const char *value = draw_value(&d, d.names[once_in(random, 2) ? 0 : d.name_count - 1]);
        text = format("%s%s%s%s = %s", text, i ? "; " : "", once_in(random, 3) ? "out " : "", assigned[i], value);
        d.names[d.name_count++] = assigned[i];
    }
    return text;
}

const char *draw_epilogue(uint64_t *random)
{
    struct drawer d = { random, true, { "acc", "x0", "x1" }, 2 + hone_random_below(random, 2) };
    return draw_value(&d, "acc");
}

void draw_fused_tensors(uint64_t *random, struct hone_fused_graph *graph, bool columns, cJSON *tensors)
{
    static const enum hone_dtype dtypes[] = { HONE_FP32, HONE_FP32, HONE_FP32,  HONE_FP32, HONE_FP16, HONE_FP16,
                                              HONE_BF16, HONE_BF16, HONE_INT32, HONE_INT8, HONE_U8 };
    static const enum hone_layout narrow[] = { HONE_SCALAR, HONE_ROW_VECTOR, HONE_COLUMN_VECTOR };
    const enum hone_layout usual = columns && once_in(random, 8) ? HONE_COLUMN : HONE_ROW;
    struct hone_tensor configs[HONE_MAX_TENSORS] = { 0 };
    struct hone_error err;
    for (size_t i = 0; i < graph->memory_count; i++)
        configs[i] =
            (struct hone_tensor){ ONE_OF(random, dtypes), columns && once_in(random, 12) ? HONE_COLUMN : usual };
    for (size_t i = 0; i < graph->memory_count; i++) {
        const char *name = graph->tensors[graph->memory[i]].name;
        enum hone_layout dense = configs[i].layout;
        if (hone_json_get(tensors, name) || strcmp(name, "acc") == 0)
            continue;
        if (once_in(random, i == 0 ? 10 : i < graph->input_count ? 2 : 1))
            configs[i].layout = ONE_OF(random, narrow);
        if (hone_fused_bind(graph, configs, 1, 1, &err) != HONE_OK)
            configs[i].layout = dense;
        cJSON_AddStringToObject(
            tensors, name, format("%s:%s", hone_dtypes[configs[i].dtype].name, hone_layout_names[configs[i].layout]));
    }
}
