#include "store/misses.h"

#include "store/sql.h"

#define MOST "9007199254740991" /* that JSON carries */

/* Of `misses s` and `device_models m`, for the parameters that FILTER_VALUES gives. */
#define SELECTED                                                                                                       \
    " (?1 = 'null' OR s.op IN (SELECT value FROM json_each(?1)))"                                                      \
    " AND (?2 = '' OR (m.backend, m.vendor, m.name, m.compute_units) = (?2, ?3, ?4, ?5))"
#define FILTER_TYPES "jttti"
#define FILTER_VALUES(filter)                                                                                          \
    (filter).ops, (filter).device->backend, (filter).device->vendor, (filter).device->name,                            \
        (filter).device->compute_units

static struct hone_miss_filter without_nulls(struct hone_miss_filter filter)
{
    static const cJSON any_op = { .type = cJSON_NULL };
    static const struct hone_device_info any_device;
    return (struct hone_miss_filter){ filter.ops ? filter.ops : &any_op, filter.device ? filter.device : &any_device };
}

struct changes {
    const cJSON *list;
    int64_t generation, dropped;
};

static int64_t integer(const cJSON *object, const char *key)
{
    return (int64_t)hone_json_number(object, key, 0);
}

static enum hone_status count_miss(struct connection *writer, const cJSON *miss, int64_t *id, struct hone_error *err)
{
    return hone_sql_integer(
        id, writer, err,
        "INSERT INTO misses (op, key, model_id, shape, tensors, attributes, device, count, first_asked, last_asked)"
        " VALUES (?, ?, (SELECT model_id FROM devices WHERE id = ?), ?, ?, ?, ?, ?,"
        "  strftime('%Y-%m-%dT%H:%M:%SZ', ?, 'unixepoch'), strftime('%Y-%m-%dT%H:%M:%SZ', ?, 'unixepoch'))"
        " ON CONFLICT DO UPDATE SET count = min(count + excluded.count, " MOST "), device = excluded.device,"
        "  first_asked = min(first_asked, excluded.first_asked), last_asked = max(last_asked, excluded.last_asked)"
        " RETURNING id",
        "ttijjjtiii", hone_json_text(miss, "op", ""), hone_json_text(miss, "key", ""), integer(miss, "device_row"),
        hone_json_get(miss, "shape"), hone_json_get(miss, "tensors"), hone_json_get(miss, "attributes"),
        hone_json_text(miss, "device", ""), integer(miss, "count"), integer(miss, "first"), integer(miss, "last"));
}

static enum hone_status apply_change(struct connection *writer, const cJSON *change, int64_t generation,
                                     struct hone_error *err)
{
    int64_t id = integer(change, "id");
    const char *match = hone_json_text(change, "match", NULL), *message = hone_json_text(change, "message", NULL);
    if (message)
        return hone_sql_run(writer, err, "UPDATE misses SET message = ? WHERE id = ?", "ti", message, id);
    if (!match)
        return hone_sql_run(writer, err, "DELETE FROM misses WHERE id = ?", "i", id);
    if (!id)
        HONE_TRY(count_miss(writer, change, &id, err));
    return hone_sql_run(writer, err,
                        "UPDATE misses SET match = ?, distance = nullif(?, -1), estimated_time_ns = ?, saving_ns = ?,"
                        " device = ?, generation = ?, message = NULL WHERE id = ?",
                        "tdndtii", match, hone_json_number(change, "distance", -1),
                        hone_json_number(change, "estimated_time_ns", 0), hone_json_number(change, "saving_ns", 0),
                        hone_json_text(change, "device", ""),
                        hone_json_flag(change, "provisional") ? (int64_t)0 : generation, id);
}

static enum hone_status evict(struct connection *writer, int64_t *dropped, struct hone_error *err)
{
    int64_t rows;
    const cJSON *row;
    HONE_TRY(hone_sql_integer(&rows, writer, err, "SELECT count(*) FROM misses", ""));
    if (rows <= HONE_MAX_MISSES)
        return HONE_OK;
    cJSON *evicted = hone_sql_rows(writer, err,
                                   "DELETE FROM misses WHERE id IN (SELECT id FROM misses"
                                   " ORDER BY last_asked > date('now', '-1 month'), value_ns, id DESC LIMIT ?)"
                                   " RETURNING count",
                                   "i", rows - HONE_MAX_MISSES);
    if (!evicted)
        return hone_failure(err);
    cJSON_ArrayForEach (row, evicted)
        *dropped += *dropped < HONE_JSON_MAX_INT ? integer(row, "count") : 0;
    cJSON_Delete(evicted);
    return HONE_OK;
}

static enum hone_status apply_changes(struct connection *writer, void *context, struct hone_error *err)
{
    struct changes *changes = context;
    const cJSON *change;
    cJSON_ArrayForEach (change, changes->list)
        HONE_TRY(apply_change(writer, change, changes->generation, err));
    HONE_TRY(evict(writer, &changes->dropped, err));
    return hone_sql_run(writer, err, "UPDATE dropped_misses SET count = min(count + ?1, " MOST ") WHERE ?1 > 0", "i",
                        changes->dropped);
}

enum hone_status hone_store_change_misses(struct hone_store *store, const cJSON *changes, uint64_t generation,
                                          uint64_t dropped, struct hone_error *err)
{
    return hone_sql_transaction(store, apply_changes,
                                &(struct changes){ changes, (int64_t)generation, (int64_t)dropped }, err);
}

cJSON *hone_store_misses(struct hone_store *store, struct hone_miss_filter filter, uint64_t generation,
                         struct hone_error *err)
{
    filter = without_nulls(filter);
    return hone_sql_rows(&store->scanner, err,
                         "SELECT s.op, s.shape AS \"shape:json\", s.tensors AS \"tensors:json\","
                         " s.attributes AS \"attributes:json\", iif(?7 = '', s.device, ?7) AS device,"
                         " m.simulated AS \"simulated:bool\", s.count,"
                         " s.first_asked AS first, s.last_asked AS last, s.match, s.distance, s.estimated_time_ns,"
                         " round(s.value_ns) AS value_ns, s.message, s.id,"
                         " json_object('backend', m.backend, 'vendor', m.vendor, 'name', m.name,"
                         "  'compute_units', m.compute_units) AS \"model:json\","
                         " s.generation <> ?6 OR s.message IS NOT NULL AS \"outdated:bool\""
                         " FROM misses s JOIN device_models m ON m.id = s.model_id WHERE" SELECTED
                         " ORDER BY s.value_ns DESC, s.id",
                         FILTER_TYPES "it", FILTER_VALUES(filter), (int64_t)generation, filter.device->id);
}

enum hone_status hone_store_dropped_misses(struct hone_store *store, int64_t *count, struct hone_error *err)
{
    return hone_sql_integer(count, &store->scanner, err, "SELECT count FROM dropped_misses", "");
}

struct clearing {
    struct hone_miss_filter filter;
    int64_t cleared;
};

static enum hone_status clear_misses(struct connection *writer, void *context, struct hone_error *err)
{
    struct clearing *clearing = context;
    struct hone_miss_filter filter = without_nulls(clearing->filter);
    HONE_TRY(hone_sql_run(writer, err,
                          "DELETE FROM misses WHERE id IN (SELECT s.id"
                          " FROM misses s JOIN device_models m ON m.id = s.model_id WHERE" SELECTED ")",
                          FILTER_TYPES, FILTER_VALUES(filter)));
    clearing->cleared = sqlite3_changes(writer->db);
    if (clearing->filter.ops || clearing->filter.device)
        return HONE_OK;
    return hone_sql_run(writer, err, "UPDATE dropped_misses SET count = 0", "");
}

enum hone_status hone_store_clear_misses(struct hone_store *store, struct hone_miss_filter filter, int64_t *cleared,
                                         struct hone_error *err)
{
    struct clearing clearing = { .filter = filter };
    HONE_TRY(hone_sql_transaction(store, clear_misses, &clearing, err));
    *cleared = clearing.cleared;
    return HONE_OK;
}
