/* The `misses` method. */
#include "core/problem.h"
#include "daemon/devices.h"
#include "daemon/methods.h"
#include "daemon/miss_rating.h"
#include "daemon/misses.h"
#include "store/misses.h"

#include <string.h>

/* "gemm,stencil/five_point" as a list of subkinds. */
static cJSON *list_subkinds(const char *names)
{
    cJSON *list = cJSON_CreateArray();
    for (char name[256], op[256]; hone_next_item(&names, name, sizeof name);) {
        hone_subkind_named(name, op, sizeof op);
        cJSON_AddItemToArray(list, cJSON_CreateString(op));
    }
    return list;
}

/* A miss was rated by the answer that it had then. Tuning since may have given it a better one, or an exact one. Where
 * that cannot be stored, the old ratings stand. */
static cJSON *current_rows(const struct hone_daemon *daemon, struct hone_miss_filter filter, struct hone_error *err)
{
    struct hone_rating rating;
    struct hone_error ignored;
    bool renewed = false;
    hone_rating_begin(&rating, daemon);
    cJSON *rows = hone_store_misses(daemon->store, filter, rating.generation, err);
    for (cJSON *next, *row = rows ? rows->child : NULL; row; row = next) {
        bool outdated = hone_json_flag(row, "outdated");
        next = row->next;
        renewed |= outdated;
        if (outdated && !hone_rating_renew(&rating, row))
            cJSON_Delete(cJSON_DetachItemViaPointer(rows, row));
    }
    if (hone_rating_end(&rating, &ignored) != HONE_OK || !renewed)
        return rows;
    cJSON_Delete(rows);
    return hone_store_misses(daemon->store, filter, rating.generation, err);
}

/* Gives a message to each miss that a job with these `kernels` would refuse, and with it the whole job. */
static void mark_unmatched(const struct hone_daemon *daemon, cJSON *rows, const char *kernels)
{
    struct hone_rating rating;
    struct hone_error reason;
    cJSON *row;
    hone_rating_begin(&rating, daemon);
    cJSON_ArrayForEach (row, rows) {
        struct hone_pool pool = { 0 };
        struct hone_problem problem;
        struct hone_lineup lineup;
        if (!hone_json_get(row, "message") &&
            (hone_pool_open(&pool, &rating.catalog, row, &reason) != HONE_OK ||
             hone_pool_read(&pool, pool.entries, row, &problem, &reason) != HONE_OK ||
             hone_op_config_filter(hone_pool_entry(&pool, &problem), &problem, &pool.device, kernels, &lineup,
                                   &reason) != HONE_OK))
            hone_json_put(row, "message", cJSON_CreateString(reason.message));
        hone_pool_clear(&pool);
    }
    (void)hone_rating_end(&rating, &reason); /* It had nothing to store. */
}

static enum hone_status list(const struct hone_daemon *daemon, struct hone_miss_filter filter, const char *kernels,
                             cJSON *result, struct hone_error *err)
{
    static const char *const internal[] = { "id", "model", "outdated" };
    int64_t dropped;
    cJSON *row, *rows = current_rows(daemon, filter, err);
    if (!rows)
        return hone_failure(err);
    if (kernels)
        mark_unmatched(daemon, rows, kernels);
    cJSON_ArrayForEach (row, rows)
        for (size_t i = 0; i < HONE_COUNT(internal); i++)
            cJSON_DeleteItemFromObjectCaseSensitive(row, internal[i]);
    hone_json_put(result, "misses", rows);
    HONE_TRY(hone_store_dropped_misses(daemon->store, &dropped, err));
    cJSON_AddNumberToObject(result, "dropped", (double)dropped + (double)hone_misses_dropped(daemon->misses));
    return HONE_OK;
}

static enum hone_status clear(const struct hone_daemon *daemon, struct hone_miss_filter filter, cJSON *result,
                              struct hone_error *err)
{
    int64_t cleared;
    cJSON *rows = current_rows(daemon, filter, err); /* Those that have been tuned since are not to be counted. */
    if (!rows)
        return hone_failure(err);
    cJSON_Delete(rows);
    HONE_TRY(hone_store_clear_misses(daemon->store, filter, &cleared, err));
    cJSON_AddNumberToObject(result, "cleared", (double)cleared);
    return HONE_OK;
}

static cJSON *misses(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_device_info device;
    const char *names = hone_json_text(params, "op", NULL), *id = hone_json_text(params, "device", NULL);
    if (id && hone_devices_find(daemon->devices, id, &device, err) != HONE_OK)
        return NULL;
    cJSON *result = cJSON_CreateObject(), *ops = names ? list_subkinds(names) : NULL;
    struct hone_miss_filter filter = { ops, id ? &device : NULL };
    enum hone_status status = hone_misses_hold(daemon->misses, err);
    if (!result || (names && !ops))
        status = hone_no_memory(err);
    else if (!hone_json_flag(params, "clear")) /* What could not be stored is listed as dropped. */
        status = list(daemon, filter, hone_json_text(params, "kernels", NULL), result, err);
    else if (status == HONE_OK)
        status = clear(daemon, filter, result, err);
    hone_misses_release(daemon->misses);
    cJSON_Delete(ops);
    if (status == HONE_OK)
        return result;
    cJSON_Delete(result);
    return NULL;
}

static const struct hone_field misses_fields[] = {
    { "op", cJSON_String, false },
    { "device", cJSON_String, false },
    { "kernels", cJSON_String, false },
    { "clear", HONE_JSON_BOOL, false },
};

const struct hone_method hone_miss_methods[] = {
    { "misses", HONE_RIGHT_QUERY, HONE_FIELDS(misses_fields), .run = misses, .changing_flag = "clear" },
    { 0 },
};
