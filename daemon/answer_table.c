/* A row holds only what differs from shape to shape. The rest of an answer is taken from a real lookup, one for each
 * origin, so the rules of lookups are not repeated here. */
#include "daemon/answer_table.h"

#include "answers/question.h"
#include "store/answer_scan.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define MAX_ORIGINS 64
#define RECENT_CONFIGS 4096

struct row {
    int64_t problem;
    uint64_t shape_hash;
    int64_t time_ns, default_time_ns;
    const char *config; /* NULL once forgotten */
    struct origin *origin;
};

struct origin {
    uint64_t id;
    struct hone_problem first, last;
    const struct hone_operation *op; /* NULL if its rows are left to lookups */
    cJSON *answer;
};

struct hone_table {
    struct hone_pool pool;
    cJSON *params;
    struct hone_problem problem;
    struct row *rows; /* in order of problem */
    size_t count, bytes, most_bytes;
    uint32_t *slots; /* open addressing by shape: a row's position plus one, or 0 */
    size_t slot_mask;
    struct origin origins[MAX_ORIGINS];
    size_t origin_count;
    struct hone_region configs;
    const char *recent_configs[RECENT_CONFIGS]; /* by hash, so that rows share most of them */
};

static uint64_t hash_shape(const struct hone_problem *problem)
{
    return XXH3_64bits(problem->shape, problem->signature->shape_count * sizeof *problem->shape);
}

static uint32_t *slot_of(const struct hone_table *table, uint64_t shape_hash)
{
    size_t at = shape_hash & table->slot_mask;
    while (table->slots[at] && table->rows[table->slots[at] - 1].shape_hash != shape_hash)
        at = (at + 1) & table->slot_mask;
    return &table->slots[at];
}

static void set_sizes(cJSON *shape, const struct hone_problem *problem)
{
    cJSON *member;
    int64_t size;
    cJSON_ArrayForEach (member, shape)
        if (hone_problem_size(problem, member->string, &size))
            cJSON_SetNumberHelper(member, (double)size);
}

/* Constraints are no part of an operation's identity, so they may have come to reject a stored config. */
static const cJSON *answer_for(struct hone_table *table, const struct hone_problem *problem)
{
    uint32_t slot = *slot_of(table, hash_shape(problem));
    const struct row *row = slot ? &table->rows[slot - 1] : NULL;
    if (!row || !row->config || !row->origin->op)
        return NULL;
    struct hone_binding binding;
    struct hone_error ignored;
    cJSON *answer = row->origin->answer, *config = cJSON_Parse(row->config);
    bool valid = hone_bind(&binding, row->origin->op, problem, &table->pool.device, &ignored) == HONE_OK &&
                 hone_bind_config(&binding, config, &ignored) == HONE_OK &&
                 hone_config_is_usable(&binding, &table->pool.device, &ignored) == HONE_OK;
    if (valid) {
        double flops = hone_binding_flops(&binding);
        set_sizes(hone_json_get(answer, "shape"), problem);
        hone_answer_set_config(answer, &binding);
        hone_json_put(answer, "time_ns", hone_json_ns((double)row->time_ns));
        hone_json_put(answer, "default_time_ns", hone_json_ns((double)row->default_time_ns));
        hone_json_put(answer, "flops", flops > 0 ? cJSON_CreateNumber(flops) : NULL);
    }
    cJSON_Delete(config);
    return valid ? answer : NULL;
}

const cJSON *hone_table_answer(struct hone_table *table, const cJSON *params)
{
    struct hone_problem problem;
    struct hone_error ignored;
    bool parsed = hone_problem_parse(table->problem.signature, params, &problem, &ignored) == HONE_OK;
    return parsed ? answer_for(table, &problem) : NULL;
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

static bool read_sizes(const char *text, struct hone_problem *problem)
{
    const struct hone_operation *signature = problem->signature;
    cJSON *shape = cJSON_Parse(text);
    bool complete = (size_t)cJSON_GetArraySize(shape) == signature->shape_count;
    for (size_t i = 0; complete && i < signature->shape_count; i++) {
        const cJSON *size = hone_json_get(shape, signature->shape[i]);
        complete = hone_json_is_integer(size);
        problem->shape[i] = complete ? (int64_t)size->valuedouble : 0;
    }
    cJSON_Delete(shape);
    return complete;
}

static struct origin *note_origin(struct hone_table *table, uint64_t id, const struct hone_problem *problem)
{
    struct origin *origin = table->origins, *end = origin + table->origin_count;
    while (origin < end && origin->id != id)
        origin++;
    if (origin == table->origins + MAX_ORIGINS)
        return NULL;
    if (origin == end)
        table->origins[table->origin_count++] = (struct origin){ .id = id, .first = *problem };
    origin->last = *problem;
    return origin;
}

static const char *keep_config(struct hone_table *table, const char *config)
{
    size_t length = strlen(config);
    const char **recent = &table->recent_configs[XXH3_64bits(config, length) % RECENT_CONFIGS];
    if (!*recent || strcmp(*recent, config) != 0) {
        *recent = hone_region_text(&table->configs, config, length);
        table->bytes += length;
    }
    return *recent;
}

static bool add_row(void *context, const struct hone_answer_row *stored)
{
    struct hone_table *table = context;
    struct hone_problem *problem = &table->problem;
    struct origin *origin = read_sizes(stored->shape, problem) ? note_origin(table, stored->origin, problem) : NULL;
    if (!origin)
        return true;
    if (!hone_grow(&table->rows, table->count, sizeof *table->rows))
        return false;
    table->rows[table->count++] = (struct row){ .problem = stored->problem,
                                                .shape_hash = hash_shape(problem),
                                                .time_ns = stored->time_ns,
                                                .default_time_ns = stored->default_time_ns,
                                                .config = keep_config(table, stored->config),
                                                .origin = origin };
    table->bytes += sizeof *table->rows + 4 * sizeof *table->slots;
    return table->bytes < table->most_bytes;
}

static enum hone_status index_rows(struct hone_table *table, struct hone_error *err)
{
    while (table->slot_mask < 2 * table->count)
        table->slot_mask = 2 * table->slot_mask + 1;
    if (!(table->slots = calloc(table->slot_mask + 1, sizeof *table->slots)))
        return hone_no_memory(err);
    for (size_t i = 0; i < table->count; i++)
        *slot_of(table, table->rows[i].shape_hash) = (uint32_t)i + 1;
    return HONE_OK;
}

static cJSON *look_up(struct hone_table *table, const struct hone_catalog *catalog, const struct hone_problem *problem)
{
    struct hone_error ignored;
    set_sizes(hone_json_get(table->params, "shape"), problem);
    return hone_answer_look_up(catalog, table->params, &ignored);
}

/* The answer for the origin's first shape is the pattern, if it also yields what a lookup gives for its last. */
static void find_pattern(struct hone_table *table, const struct hone_catalog *catalog, struct origin *origin)
{
    const struct hone_operations *operations = &table->pool.entries->operations;
    origin->answer = look_up(table, catalog, &origin->first);
    if (strcmp(hone_json_text(origin->answer, "match", ""), "exact") != 0)
        return;
    for (size_t i = 0; i < operations->count; i++)
        if (strcmp(operations->items[i]->name, hone_json_text(origin->answer, "operation", "")) == 0)
            origin->op = operations->items[i];
    cJSON *expected = look_up(table, catalog, &origin->last);
    if (!cJSON_Compare(answer_for(table, &origin->last), expected, true))
        origin->op = NULL;
    cJSON_Delete(expected);
}

/* A request may put a size among its attributes, or an attribute among its sizes. */
static bool shape_holds_the_sizes(const cJSON *shape, const struct hone_problem *problem)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, shape)
        if (!hone_problem_size(problem, member->string, &(int64_t){ 0 }))
            return false;
    return (size_t)cJSON_GetArraySize(shape) == problem->signature->shape_count;
}

static enum hone_status fill(struct hone_table *table, const struct hone_catalog *catalog, struct hone_error *err)
{
    HONE_TRY(hone_pool_open(&table->pool, catalog, table->params, err));
    HONE_TRY(hone_problem_parse(table->pool.entries->signature, table->params, &table->problem, err));
    if (shape_holds_the_sizes(hone_json_get(table->params, "shape"), &table->problem))
        HONE_TRY(hone_store_scan_answers(catalog->store, &table->problem, &table->pool.device, add_row, table, err));
    HONE_TRY(index_rows(table, err));
    for (size_t i = 0; i < table->origin_count; i++)
        find_pattern(table, catalog, &table->origins[i]);
    return HONE_OK;
}

struct hone_table *hone_table_load(const struct hone_catalog *catalog, const cJSON *params, size_t most_bytes,
                                   struct hone_error *err)
{
    struct hone_table *table = calloc(1, sizeof *table);
    if (table) {
        table->params = cJSON_Duplicate(params, true);
        table->bytes = sizeof *table;
        table->most_bytes = most_bytes;
    }
    if ((table && table->params ? fill(table, catalog, err) : hone_no_memory(err)) == HONE_OK)
        return table;
    hone_table_free(table);
    return NULL;
}

void hone_table_free(struct hone_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->origin_count; i++)
        cJSON_Delete(table->origins[i].answer);
    hone_region_clear(&table->configs);
    hone_pool_clear(&table->pool);
    cJSON_Delete(table->params);
    free(table->slots);
    free(table->rows);
    free(table);
}
