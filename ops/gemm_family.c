#include "ops/gemm_family.h"

#include "core/random.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const subkinds[HONE_GEMM_SUBKIND_COUNT] = { "basic", "optimized", "grouped", "grouped_slice_m",
                                                               "quant", "gelu",      "batched" };

static int ascending(const void *a, const void *b)
{
    size_t x = *(const size_t *)a, y = *(const size_t *)b;
    return (x > y) - (x < y);
}

/* As CATLASS's tuner draws them: sorted, uniform, with an empty first group. */
static void draw_groups(struct hone_gemm *gemm, size_t total, uint64_t seed)
{
    for (size_t g = 0; g < gemm->group_count; g++)
        gemm->group_ends[g] = hone_random_below(&seed, total + 1);
    qsort(gemm->group_ends, gemm->group_count, sizeof *gemm->group_ends, ascending);
    gemm->group_ends[0] = 0;
    gemm->group_ends[gemm->group_count - 1] = total;
}

static enum hone_status read_groups(const struct hone_problem *problem, struct hone_gemm *gemm, struct hone_error *err)
{
    const cJSON *list = hone_problem_attribute(problem, "group_list"), *end;
    double count = cJSON_GetNumberValue(hone_problem_attribute(problem, "group_count"));
    size_t total = gemm->subkind == HONE_GEMM_GROUPED ? gemm->k : gemm->m, g = 0;
    bool counted =
        count != hone_json_number(hone_json_get(problem->signature->document, "attributes"), "group_count", 0);
    bool given = cJSON_GetArraySize(list) > 0;
    if (given && counted && count != cJSON_GetArraySize(list))
        return hone_fail(err, HONE_INVALID, "group_count is %g, but group_list has %d groups", count,
                         cJSON_GetArraySize(list));
    count = given ? cJSON_GetArraySize(list) : count;
    if (!(count >= 1 && count <= UINT16_MAX))
        return hone_fail(err, HONE_INVALID, "there must be 1 to %d groups", UINT16_MAX);
    gemm->group_count = (size_t)count;
    gemm->group_ends = calloc(gemm->group_count, sizeof *gemm->group_ends);
    if (!gemm->group_ends)
        return hone_no_memory(err);
    if (!given)
        draw_groups(gemm, total,
                    (uint64_t)(int64_t)cJSON_GetNumberValue(hone_problem_attribute(problem, "group_seed")));
    cJSON_ArrayForEach (end, list) {
        if (end->valuedouble < (double)(g ? gemm->group_ends[g - 1] : 0) ||
            (!end->next && end->valuedouble != (double)total))
            return hone_fail(err, HONE_INVALID,
                             "group_list holds where each group ends: it must never fall, and must end at %s=%zu",
                             gemm->subkind == HONE_GEMM_GROUPED ? "k" : "m", total);
        gemm->group_ends[g++] = (size_t)end->valuedouble;
    }
    return HONE_OK;
}

static double number_or(const struct hone_problem *problem, const char *name, double fallback)
{
    const cJSON *attribute = hone_problem_attribute(problem, name);
    return attribute && cJSON_IsNumber(attribute) ? attribute->valuedouble : fallback;
}

bool hone_gemm_has_epilogue(const struct hone_problem *problem)
{
    const char *text = cJSON_GetStringValue(hone_problem_attribute(problem, "epilogue"));
    return text && text[0] && strcmp(problem->signature->kind, "gemm") == 0;
}

/* Kernels take it as a float, or as an int where the sum stays whole. */
static enum hone_status read_factor(const struct hone_problem *problem, const struct hone_gemm *gemm, const char *name,
                                    double *factor, struct hone_error *err)
{
    bool whole = gemm->c.tensor.dtype == HONE_INT32 && !hone_gemm_has_epilogue(problem);
    *factor = number_or(problem, name, *factor);
    if (whole && (*factor != floor(*factor) || *factor < INT32_MIN || *factor > INT32_MAX))
        return hone_fail(err, HONE_INVALID, "%s=%.15g: with an int32 C it must be a whole number that fits in int32",
                         name, *factor);
    if (fabs(*factor) > FLT_MAX || (*factor != 0 && fabs(*factor) < FLT_MIN))
        return hone_fail(err, HONE_INVALID, "%s=%.15g is beyond the range of fp32", name, *factor);
    return HONE_OK;
}

static struct hone_matrix matrix_at(const struct hone_gemm *gemm, size_t position)
{
    return position == HONE_GEMM_A ? gemm->a : position == HONE_GEMM_B ? gemm->b : gemm->c;
}

static enum hone_status read_pitch(const struct hone_problem *problem, struct hone_gemm *gemm, size_t position,
                                   struct hone_error *err)
{
    static const char *const names[] = { "lda", "ldb", "ldc" };
    struct hone_matrix matrix = matrix_at(gemm, position);
    const char *layout = hone_layout_names[matrix.tensor.layout];
    size_t run = matrix.tensor.layout == HONE_ROW ? matrix.cols : matrix.rows;
    double pitch = number_or(problem, names[position], 0);
    if (pitch != 0 && matrix.tensor.layout != HONE_ROW && matrix.tensor.layout != HONE_COLUMN)
        return hone_fail(err, HONE_INVALID, "%s goes with the layouts row and column, not %s", names[position], layout);
    if (pitch != 0 && (pitch < (double)run || pitch > (double)HONE_JSON_MAX_INT))
        return hone_fail(err, HONE_INVALID,
                         "%s=%.15g, but a %s of %c has %zu elements; give at least that, or 0 for no padding",
                         names[position], pitch, layout, "ABC"[position], run);
    gemm->pitches[position] = (size_t)pitch;
    return HONE_OK;
}

enum hone_status hone_gemm_read(const struct hone_problem *problem, struct hone_gemm *gemm, struct hone_error *err)
{
    int subkind = hone_name_index(problem->signature->subkind, subkinds, HONE_GEMM_SUBKIND_COUNT);
    int64_t m, n, k, batch = 1;
    *gemm = (struct hone_gemm){ .group_count = 1, .alpha = 1 };
    if (strcmp(problem->signature->kind, "gemm") != 0 || subkind < 0 || !hone_problem_size(problem, "m", &m) ||
        !hone_problem_size(problem, "n", &n) || !hone_problem_size(problem, "k", &k) ||
        !hone_problem_tensor(problem, "A", &gemm->a.tensor) || !hone_problem_tensor(problem, "B", &gemm->b.tensor) ||
        !hone_problem_tensor(problem, "C", &gemm->c.tensor) ||
        (subkind == HONE_GEMM_BATCHED && !hone_problem_size(problem, "batch", &batch)))
        return hone_fail(err, HONE_UNSUPPORTED, "%s is not of the GEMM family", problem->signature->op);
    gemm->subkind = (enum hone_gemm_subkind)subkind;
    gemm->m = gemm->a.rows = gemm->c.rows = (size_t)m;
    gemm->n = gemm->b.cols = gemm->c.cols = (size_t)n;
    gemm->k = gemm->a.cols = gemm->b.rows = (size_t)k;
    gemm->group_count = (size_t)batch;
    HONE_TRY(read_factor(problem, gemm, "alpha", &gemm->alpha, err));
    HONE_TRY(read_factor(problem, gemm, "beta", &gemm->beta, err));
    for (size_t position = 0; position <= HONE_GEMM_C; position++)
        HONE_TRY(read_pitch(problem, gemm, position, err));
    return subkind == HONE_GEMM_GROUPED || subkind == HONE_GEMM_SLICE_M ? read_groups(problem, gemm, err) : HONE_OK;
}

void hone_gemm_clear(struct hone_gemm *gemm)
{
    free(gemm->group_ends);
    gemm->group_ends = NULL;
}

struct hone_gemm_operand hone_gemm_operand(const struct hone_gemm *gemm, size_t position)
{
    bool own = gemm->subkind == HONE_GEMM_BATCHED || (gemm->subkind == HONE_GEMM_SLICE_M && position == HONE_GEMM_B) ||
               (gemm->subkind == HONE_GEMM_GROUPED && position == HONE_GEMM_C);
    struct hone_gemm_operand operand = { .stored = matrix_at(gemm, position),
                                         .count = own ? gemm->group_count : 1,
                                         .pitch = gemm->pitches[position] };
    size_t *run = operand.stored.tensor.layout == HONE_ROW ? &operand.stored.cols : &operand.stored.rows;
    if (operand.pitch) {
        operand.gap = operand.pitch - *run;
        *run = operand.pitch;
    }
    return operand;
}

static size_t start_of(const struct hone_gemm *gemm, size_t position, size_t group)
{
    struct hone_gemm_operand operand = hone_gemm_operand(gemm, position);
    size_t capacity = 0;
    if (operand.count > 1)
        hone_matrix_capacity(operand.stored, &capacity);
    return group * capacity;
}

struct hone_gemm_group hone_gemm_group(const struct hone_gemm *gemm, size_t group)
{
    struct hone_gemm_group share = { .rows = gemm->m, .depths = gemm->k };
    size_t start = gemm->group_ends && group ? gemm->group_ends[group - 1] : 0;
    if (gemm->subkind == HONE_GEMM_GROUPED && gemm->group_ends) {
        share.depth = start;
        share.depths = gemm->group_ends[group] - start;
    } else if (gemm->group_ends) {
        share.row = start;
        share.rows = gemm->group_ends[group] - start;
    }
    if (group > 0) {
        share.a_start = start_of(gemm, HONE_GEMM_A, group);
        share.b_start = start_of(gemm, HONE_GEMM_B, group);
        share.c_start = start_of(gemm, HONE_GEMM_C, group);
    }
    return share;
}
