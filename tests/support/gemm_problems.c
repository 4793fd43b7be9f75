#include "tests/support/gemm_problems.h"

#include "tests/support/chance.h"

#define LONGEST_SIDE 5000
#define MOST_GROUPS 9

static const struct dtypes {
    const char *in, *out;
} floats[] = { { "fp32", "fp32" }, { "fp16", "fp16" }, { "fp16", "fp32" }, { "bf16", "bf16" }, { "bf16", "fp32" } },
  integers[] = { { "int8", "int32" }, { "u8", "int32" } }, quantised = { "int8", "fp16" };

int draw_size(uint64_t *random, int most)
{
    double octaves = hone_random_unit(random) * log2(most + 1);
    double size = once_in(random, 3) ? exp2(round(octaves)) + (double)hone_random_below(random, 3) - 1 : exp2(octaves);
    return (int)fmax(1, fmin(size, most));
}

cJSON *draw_gemm_style(uint64_t *random, const char *subkind)
{
    static const char *const layouts[] = { "row", "column" };
    static const double whole_factors[] = { -1, 0, 1, 2, -3, 70001 }, real_factors[] = { -1, 0, 1, 0.5, -1.7, 3e-2 };
    bool whole = strcmp(subkind, "quant") != 0 && strcmp(subkind, "gelu") != 0 && once_in(random, 3);
    struct dtypes dtypes = whole                           ? ONE_OF(random, integers)
                           : strcmp(subkind, "quant") == 0 ? quantised
                                                           : ONE_OF(random, floats);
    cJSON *style = keep_json(cJSON_CreateObject());
    cJSON *tensors = cJSON_AddObjectToObject(style, "tensors"),
          *attributes = cJSON_AddObjectToObject(style, "attributes");
    cJSON_AddStringToObject(tensors, "A", format("%s:%s", dtypes.in, ONE_OF(random, layouts)));
    cJSON_AddStringToObject(tensors, "B", format("%s:%s", dtypes.in, ONE_OF(random, layouts)));
    cJSON_AddStringToObject(tensors, "C", format("%s:%s", dtypes.out, ONE_OF(random, layouts)));
    if (once_in(random, 2))
        cJSON_AddNumberToObject(attributes, "alpha",
                                whole ? ONE_OF(random, whole_factors) : ONE_OF(random, real_factors));
    if (once_in(random, 2))
        cJSON_AddNumberToObject(attributes, "beta",
                                whole ? ONE_OF(random, whole_factors) : ONE_OF(random, real_factors));
    return style;
}

static void draw_padding(uint64_t *random, cJSON *problem, const char *tensor, const char *name, int rows, int cols,
                         int unit)
{
    int run = strstr(text_at(problem, format("tensors.%s", tensor)), ":row") ? cols : rows;
    if (once_in(random, 2))
        cJSON_AddNumberToObject(hone_json_get(problem, "attributes"), name, run + unit * draw_size(random, 20));
}

/* Any of them may be empty, the last too. */
static cJSON *draw_group_ends(uint64_t *random, int count, int total)
{
    int ends[MOST_GROUPS], end = 0;
    for (int group = 0; group < count - 1; group++) {
        if (end < total && !once_in(random, 4))
            end += once_in(random, 2) ? draw_size(random, total - end)
                                      : 1 + (int)hone_random_below(random, (uint64_t)(total - end));
        ends[group] = end;
    }
    ends[count - 1] = total;
    return cJSON_CreateIntArray(ends, count);
}

cJSON *draw_gemm_problem(uint64_t *random, const char *subkind, const cJSON *style, double work, int unit)
{
    bool batched = strcmp(subkind, "batched") == 0, grouped = strstr(subkind, "grouped");
    int m, n, k, count;
    do {
        m = unit * draw_size(random, LONGEST_SIDE / unit);
        n = unit * draw_size(random, LONGEST_SIDE / unit);
        k = unit * draw_size(random, LONGEST_SIDE / unit);
        count = batched || grouped ? draw_size(random, MOST_GROUPS) : 1;
    } while ((double)count * m * n * k > work || ((double)count * m * n * k < work / 100 && !once_in(random, 4)));

    cJSON *problem = keep_json(cJSON_Duplicate(style, true)), *shape = cJSON_AddObjectToObject(problem, "shape");
    cJSON_AddNumberToObject(shape, "m", m);
    cJSON_AddNumberToObject(shape, "n", n);
    cJSON_AddNumberToObject(shape, "k", k);
    if (batched)
        cJSON_AddNumberToObject(shape, "batch", count);
    if (grouped)
        hone_json_put(hone_json_get(problem, "attributes"), "group_list",
                      draw_group_ends(random, count, strcmp(subkind, "grouped") == 0 ? k : m));
    draw_padding(random, problem, "A", "lda", m, k, unit);
    draw_padding(random, problem, "B", "ldb", k, n, unit);
    draw_padding(random, problem, "C", "ldc", m, n, unit);
    return problem;
}
