#include "ops/gemm_family.h"

#include "core/random.h"

#include <stdlib.h>
#include <string.h>

static const char *const subkinds[HONE_GEMM_SUBKIND_COUNT] = { "basic",           "optimized", "grouped",
                                                               "grouped_slice_m", "quant",     "gelu" };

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

enum hone_status hone_gemm_read(const struct hone_problem *problem, struct hone_gemm *gemm, struct hone_error *err)
{
    int subkind = hone_name_index(problem->signature->subkind, subkinds, HONE_GEMM_SUBKIND_COUNT);
    int64_t m, n, k;
    *gemm = (struct hone_gemm){ .group_count = 1 };
    if (strcmp(problem->signature->kind, "gemm") != 0 || subkind < 0 || !hone_problem_size(problem, "m", &m) ||
        !hone_problem_size(problem, "n", &n) || !hone_problem_size(problem, "k", &k) ||
        !hone_problem_tensor(problem, "A", &gemm->a.tensor) || !hone_problem_tensor(problem, "B", &gemm->b.tensor) ||
        !hone_problem_tensor(problem, "C", &gemm->c.tensor))
        return hone_fail(err, HONE_UNSUPPORTED, "%s is not of the GEMM family", problem->signature->op);
    gemm->subkind = (enum hone_gemm_subkind)subkind;
    gemm->m = gemm->a.rows = gemm->c.rows = (size_t)m;
    gemm->n = gemm->b.cols = gemm->c.cols = (size_t)n;
    gemm->k = gemm->a.cols = gemm->b.rows = (size_t)k;
    return subkind == HONE_GEMM_GROUPED || subkind == HONE_GEMM_SLICE_M ? read_groups(problem, gemm, err) : HONE_OK;
}

void hone_gemm_clear(struct hone_gemm *gemm)
{
    free(gemm->group_ends);
    gemm->group_ends = NULL;
}

struct hone_gemm_group hone_gemm_group(const struct hone_gemm *gemm, size_t group)
{
    struct hone_gemm_group share = { .rows = gemm->m, .depths = gemm->k };
    size_t start = gemm->group_ends && group ? gemm->group_ends[group - 1] : 0, capacity = 0;
    if (gemm->subkind == HONE_GEMM_GROUPED && gemm->group_ends) {
        hone_matrix_capacity(gemm->c, &capacity);
        share.depth = start;
        share.depths = gemm->group_ends[group] - start;
        share.c_start = group * capacity;
    } else if (gemm->group_ends) {
        hone_matrix_capacity(gemm->b, &capacity);
        share.row = start;
        share.rows = gemm->group_ends[group] - start;
        share.b_start = group * capacity;
    }
    return share;
}
