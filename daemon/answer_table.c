/* Makes an answer of a table's row. */
#include "answers/question.h"
#include "daemon/answer_rows.h"

#include <stdlib.h>
#include <xxhash.h>

uint64_t hone_table_hash(const struct hone_problem *problem)
{
    return XXH3_64bits(problem->shape, problem->signature->shape_count * sizeof *problem->shape);
}

uint32_t *hone_table_slot(const struct hone_table *table, uint64_t shape_hash)
{
    size_t at = shape_hash & table->slot_mask;
    while (table->slots[at] && table->rows[table->slots[at] - 1].shape_hash != shape_hash)
        at = (at + 1) & table->slot_mask;
    return &table->slots[at];
}

void hone_table_set_sizes(cJSON *shape, const struct hone_problem *problem)
{
    cJSON *member;
    int64_t size;
    cJSON_ArrayForEach (member, shape)
        if (hone_problem_size(problem, member->string, &size))
            cJSON_SetNumberHelper(member, (double)size);
}

static void set_positive_or_null(cJSON *member, double value)
{
    member->type = (member->type & ~(cJSON_Number | cJSON_NULL)) | (value > 0 ? cJSON_Number : cJSON_NULL);
    cJSON_SetNumberHelper(member, value);
}

const cJSON *hone_table_render(struct hone_table *table, const struct hone_problem *problem)
{
    uint32_t slot = *hone_table_slot(table, hone_table_hash(problem));
    const struct row *row = slot ? &table->rows[slot - 1] : NULL;
    if (!row || !row->config || !row->origin->op)
        return NULL;
    const struct origin *origin = row->origin;
    struct hone_binding binding;
    struct hone_error ignored;
    cJSON *config = cJSON_Parse(row->config);
    bool valid = hone_bind(&binding, origin->op, problem, &table->pool.device, &ignored) == HONE_OK &&
                 hone_bind_config(&binding, config, &ignored) == HONE_OK &&
                 (origin->proven || hone_config_is_usable(&binding, &table->pool.device, &ignored) == HONE_OK);
    if (valid) {
        hone_table_set_sizes(origin->shape, problem);
        hone_answer_set_config(origin->answer, &binding);
        set_positive_or_null(origin->time_ns, (double)row->time_ns);
        set_positive_or_null(origin->default_time_ns, (double)row->default_time_ns);
        set_positive_or_null(origin->flops, hone_binding_flops(&binding));
    }
    cJSON_Delete(config);
    return valid ? origin->answer : NULL;
}

/* The requests of a table differ only in their sizes, but those decide whether, say, lda=64 is the default. */
static bool adopt_attributes(struct hone_problem *problem, const struct hone_problem *loaded)
{
    for (size_t i = 0; i < problem->signature->attribute_count; i++) {
        if (!problem->attributes[i] != !loaded->attributes[i])
            return false;
        problem->attributes[i] = loaded->attributes[i];
    }
    return true;
}

const cJSON *hone_table_answer(struct hone_table *table, const cJSON *params)
{
    struct hone_problem problem;
    struct hone_error ignored;
    bool parsed = hone_problem_parse(table->problem.signature, params, &problem, &ignored) == HONE_OK;
    return parsed && adopt_attributes(&problem, &table->problem) ? hone_table_render(table, &problem) : NULL;
}

static int by_problem(const void *problem, const void *row)
{
    int64_t a = *(const int64_t *)problem, b = ((const struct row *)row)->problem;
    return (a > b) - (a < b);
}

void hone_table_forget(struct hone_table *table, int64_t problem)
{
    struct row *row = table->count ? bsearch(&problem, table->rows, table->count, sizeof *row, by_problem) : NULL;
    if (row)
        row->config = NULL;
}

size_t hone_table_bytes(const struct hone_table *table)
{
    return table->bytes;
}
