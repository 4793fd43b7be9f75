/* Fills a table from one scan of the store. */
#include "answers/answer.h"
#include "daemon/answer_rows.h"
#include "store/answer_scan.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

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
                                                .shape_hash = hone_table_hash(problem),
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
        *hone_table_slot(table, table->rows[i].shape_hash) = (uint32_t)i + 1;
    return HONE_OK;
}

static cJSON *look_up(struct hone_table *table, const struct hone_catalog *catalog, const struct hone_problem *problem)
{
    struct hone_error ignored;
    hone_table_set_sizes(hone_json_get(table->params, "shape"), problem);
    return hone_answer_look_up(catalog, table->params, &ignored);
}

/* A config that has run under this driver and these constraints is usable. The store keeps the first document of a
 * built-in operation but the latest of a user's, so only the former shows that the constraints have not changed. */
static bool is_proven(struct hone_store *store, const struct origin *origin)
{
    return origin->op && origin->op->builtin && !hone_json_flag(origin->answer, "stale") &&
           !hone_json_flag(origin->answer, "imported") && hone_store_has_document(store, origin->op);
}

/* The answer for the origin's first shape is the pattern, if it also yields what a lookup gives for its last. */
static void find_pattern(struct hone_table *table, const struct hone_catalog *catalog, struct origin *origin)
{
    const struct hone_operations *operations = &hone_pool_entry(&table->pool, &table->problem)->operations;
    origin->answer = look_up(table, catalog, &origin->first);
    origin->shape = cJSON_GetObjectItem(origin->answer, "shape");
    origin->time_ns = cJSON_GetObjectItem(origin->answer, "time_ns");
    origin->default_time_ns = cJSON_GetObjectItem(origin->answer, "default_time_ns");
    origin->flops = cJSON_GetObjectItem(origin->answer, "flops");
    if (!origin->time_ns || !origin->default_time_ns || !origin->flops ||
        !hone_json_is(origin->answer, "match", "exact"))
        return;
    for (size_t i = 0; i < operations->count; i++)
        if (strcmp(operations->items[i]->name, hone_json_text(origin->answer, "operation", "")) == 0)
            origin->op = operations->items[i];
    origin->proven = is_proven(catalog->store, origin);
    cJSON *expected = look_up(table, catalog, &origin->last);
    if (!cJSON_Compare(hone_table_render(table, &origin->last), expected, true))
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
    HONE_TRY(hone_pool_read(&table->pool, table->pool.entries, table->params, &table->problem, err));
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
