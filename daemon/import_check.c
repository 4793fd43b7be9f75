#include "daemon/import_check.h"

#include "core/space.h"
#include "proto/rpc.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A problem on a model. */
struct place_index {
    const char *key;
    size_t place;
    cJSON *json; /* which the problem borrows from */
    struct place_index *next;
};

static const struct hone_field row_fields[] = {
    { "at", cJSON_String, false },
    { "op", cJSON_String, false },
    { "shape", cJSON_Object, false },
    { "tensors", cJSON_Object, false },
    { "attributes", cJSON_Object, false },
    { "device", cJSON_String, false },
    { "model", cJSON_Object, false },
    { "simulated", HONE_JSON_BOOL, false },
    { "operation", cJSON_String, false },
    { "config", cJSON_Object, true },
    { "status", cJSON_String, false },
    { "time_ns", cJSON_Number, false },
    { "default_time_ns", cJSON_Number, false },
    { "answer", HONE_JSON_BOOL, false },
    { "pinned", HONE_JSON_BOOL, false },
};

static enum hone_status read_time(const cJSON *json, const char *key, double *ns, struct hone_error *err)
{
    *ns = hone_json_number(json, key, 0);
    if (hone_json_get(json, key) && !(*ns > 0 && *ns < HONE_LONGEST_NS))
        return hone_fail(err, HONE_INVALID, "%g ns is not a plausible time", *ns);
    return HONE_OK;
}

static enum hone_status read_result(const cJSON *json, struct hone_import_row *row, struct hone_error *err)
{
    const char *name = hone_json_text(json, "status", "ok");
    int status = hone_name_index(name, hone_trial_status_names, HONE_TRIAL_STATUS_COUNT);
    if (status < 0)
        return hone_fail(err, HONE_INVALID, "unknown status '%s'; %s", name,
                         hone_suggest(name, hone_trial_status_names, HONE_TRIAL_STATUS_COUNT).text);
    *row = (struct hone_import_row){ .status = (enum hone_trial_status)status,
                                     .answer = hone_json_flag(json, "answer"),
                                     .pinned = hone_json_flag(json, "pinned") };
    HONE_TRY(read_time(json, "time_ns", &row->time_ns, err));
    HONE_TRY(read_time(json, "default_time_ns", &row->default_time_ns, err));
    if (row->status != HONE_TRIAL_OK && (row->time_ns > 0 || row->pinned))
        return hone_fail(err, HONE_INVALID, "a config that failed can have no time, nor be pinned");
    if (row->status == HONE_TRIAL_OK && row->time_ns == 0 && !row->pinned)
        return hone_fail(err, HONE_INVALID, "it has no time");
    return HONE_OK;
}

static enum hone_status find_venue(struct hone_import_check *check, const cJSON *json, struct hone_venue **venue,
                                   struct hone_error *err)
{
    const cJSON *named = check->venues.named->child, *model = hone_json_get(json, "model");
    const cJSON *device = hone_json_get(check->venues.params, "device");
    const char *op = hone_json_text(json, "op", named && !named->next ? named->valuestring : NULL);
    if (!op)
        return hone_fail(err, HONE_INVALID, "it names no operation; give one subkind as OP");
    if (named && !hone_venues_name(&check->venues, op))
        return hone_fail(err, HONE_INVALID, "it is of %s, which OP does not name; add it, or leave OP out", op);
    if (model && !check->first_model)
        check->first_model = hone_model_of(model);
    if (model && device && !hone_same_model(model, check->first_model))
        return hone_fail(err, HONE_INVALID,
                         "the file has several devices, so --device cannot stand for them; export one");
    cJSON *bare = model && !device ? hone_model_of(model) : NULL;
    *venue = hone_venue_find(&check->venues, op, device ? device : bare ? bare : hone_json_get(json, "device"), err);
    cJSON_Delete(bare);
    if (!*venue)
        return hone_failure(err);
    if (hone_json_flag(json, "simulated") && !(*venue)->pool.device.simulated)
        return hone_fail(err, HONE_INVALID, "its time is simulated, and %s is not", (*venue)->pool.device.id);
    return HONE_OK;
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct place_index *)a)->key, ((const struct place_index *)b)->key);
}

/* Takes `*json`, and leaves it NULL, if the place is new. */
static enum hone_status find_place(struct hone_import_check *check, const struct hone_import_place *place, cJSON **json,
                                   size_t *at, struct hone_error *err)
{
    char key[sizeof(struct hone_problem_key) + 1024] = "";
    hone_append(key, sizeof key, "%s\n%s\n%s", place->device->id, place->problem.signature->op,
                hone_problem_key(&place->problem).text);
    struct place_index *const *found = tfind(&(struct place_index){ .key = key }, &check->tree, by_key);
    *at = found ? (*found)->place : check->place_count;
    if (found)
        return HONE_OK;
    if (check->place_count == HONE_MAX_PROBLEMS)
        return hone_fail(err, HONE_INVALID, "an import takes at most %d problems", HONE_MAX_PROBLEMS);
    struct place_index *index = hone_region_alloc(&check->region, 1, sizeof *index);
    if (!index || !(index->key = hone_region_text(&check->region, key, strlen(key))) ||
        !hone_grow(&check->places, check->place_count, sizeof *place) || !tsearch(index, &check->tree, by_key))
        return hone_no_memory(err);
    *index = (struct place_index){ index->key, *at, *json, check->indexed };
    *json = NULL;
    check->indexed = index;
    check->places[check->place_count++] = *place;
    return HONE_OK;
}

static bool has_params_of(const struct hone_operation *op, const cJSON *config)
{
    bool same = (size_t)cJSON_GetArraySize(config) == op->param_count;
    for (size_t p = 0; p < op->param_count; p++)
        same = same && cJSON_GetObjectItemCaseSensitive(config, op->params[p].name);
    return same;
}

/* Other tuners' files do not name hone's operations, so the parameters have to tell. */
static enum hone_status guess_operation(const struct hone_venue *venue, const struct hone_problem *problem,
                                        const cJSON *config, const struct hone_operation **op, struct hone_error *err)
{
    const struct hone_operations *operations = &hone_pool_entry(&venue->pool, problem)->operations;
    struct hone_binding binding;
    char all[400] = "", fitting[400] = "";
    size_t count = 0;
    *op = operations->items[0];
    for (size_t i = 0; operations->count > 1 && i < operations->count; i++) {
        const struct hone_operation *each = operations->items[i];
        hone_append_item(all, sizeof all, each->name);
        if (has_params_of(each, config) && hone_bind(&binding, each, problem, &venue->pool.device, err) == HONE_OK) {
            hone_append_item(fitting, sizeof fitting, each->name);
            *op = each;
            count++;
        }
    }
    if (count > 1)
        return hone_fail(err, HONE_INVALID, "these all have its parameters: %s; give --operation", fitting);
    if (count == 0 && operations->count > 1)
        return hone_fail(err, HONE_INVALID, "none of these has its parameters and takes the problem: %s", all);
    return HONE_OK;
}

static enum hone_status find_operation(const struct hone_import_check *check, struct hone_venue *venue,
                                       const struct hone_problem *problem, const cJSON *json,
                                       const struct hone_operation **op, struct hone_error *err)
{
    const char *wanted = hone_json_text(check->venues.params, "operation", NULL);
    const char *name = hone_json_text(json, "operation", wanted);
    if (!name)
        return guess_operation(venue, problem, hone_json_get(json, "config"), op, err);
    if (wanted && strcmp(name, wanted) != 0)
        return hone_fail(err, HONE_INVALID, "it is of the operation %s, not %s", name, wanted);
    HONE_TRY(hone_pool_find(&venue->pool, hone_pool_entry(&venue->pool, problem), name, op, err));
    if (!*op || strcmp((*op)->backend, venue->pool.device.backend) != 0)
        return hone_fail(err, HONE_NOT_FOUND, "%s has no operation '%s' for %s; if it is a file, give that as OP",
                         problem->signature->op, name, venue->pool.device.id);
    return HONE_OK;
}

/* A failure of a config that the operation rules out too is no contradiction, and leaves `row->config` NULL. */
static enum hone_status read_config(struct hone_import_check *check, const struct hone_import_place *place,
                                    const cJSON *config, struct hone_import_row *row, struct hone_error *err)
{
    struct hone_binding binding;
    enum hone_status status = hone_bind(&binding, row->op, &place->problem, place->device, err);
    if (status == HONE_OK) {
        HONE_TRY(hone_bind_config(&binding, config, err));
        status = hone_import_check_values(check, &binding, err);
    }
    if (status == HONE_OK)
        status = hone_config_check(&binding, HONE_WHOLE_SPACE.traits, err);
    if (status != HONE_OK)
        return row->status == HONE_TRIAL_OK || status >= HONE_NOMEM ? status : HONE_OK;
    cJSON *canonical = hone_binding_config(&binding);
    char *text = hone_json_print(canonical, NULL);
    row->config = text ? hone_region_text(&check->region, text, strlen(text)) : NULL;
    free(text);
    cJSON_Delete(canonical);
    return row->config ? HONE_OK : hone_no_memory(err);
}

static enum hone_status add_row(struct hone_import_check *check, const cJSON *json, cJSON **problem,
                                struct hone_error *err)
{
    const cJSON *config = hone_json_get(json, "config");
    struct hone_import_row row;
    struct hone_venue *venue;
    HONE_TRY(read_result(json, &row, err));
    HONE_TRY(find_venue(check, json, &venue, err));
    struct hone_import_place place = { .device = &venue->pool.device };
    if (!hone_venue_agrees(venue, *problem, check->venues.params, err))
        return hone_failure(err);
    HONE_TRY(hone_pool_read(&venue->pool, venue->pool.entries, *problem, &place.problem, err));
    HONE_TRY(find_operation(check, venue, &place.problem, json, &row.op, err));
    HONE_TRY_IN(read_config(check, &place, config, &row, err), err, "%.400s", hone_json_pairs(config).text);
    check->excluded += !row.config;
    if (!row.config)
        return HONE_OK;
    HONE_TRY(find_place(check, &place, problem, &row.place, err));
    if (!hone_grow(&check->rows, check->row_count, sizeof row))
        return hone_no_memory(err);
    check->rows[check->row_count++] = row;
    return HONE_OK;
}

enum hone_status hone_import_check_row(struct hone_import_check *check, const cJSON *row, struct hone_error *err)
{
    HONE_TRY(hone_json_check(row, row_fields, HONE_COUNT(row_fields), err));
    cJSON *problem = hone_problem_overlay(row, check->venues.params);
    enum hone_status status = add_row(check, row, &problem, err);
    cJSON_Delete(problem);
    return status;
}

static void leave_to_region(void *index)
{
}

void hone_import_check_clear(struct hone_import_check *check)
{
    for (const struct place_index *index = check->indexed; index; index = index->next)
        cJSON_Delete(index->json);
    tdestroy(check->tree, leave_to_region);
    free(check->places);
    free(check->rows);
    cJSON_Delete(check->first_model);
    hone_region_clear(&check->region);
    hone_venues_clear(&check->venues);
}
