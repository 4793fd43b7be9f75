/* Folds a copy of another store into this one, in one transaction. */
#include "store/merge.h"

static enum hone_status prepare(const char *path, const char *blobs, struct hone_error *err)
{
    struct connection copy = { 0 };
    enum hone_status status = hone_sql_open(&copy, path, SQLITE_OPEN_READWRITE, err);
    if (status == HONE_OK && (hone_merge_check(&copy, err) != HONE_OK || hone_sql_unpack(&copy, blobs, err) != HONE_OK))
        status = hone_sql_blame_file(&copy, err);
    hone_sql_close(&copy);
    return status;
}

static enum hone_status merge_all(struct connection *writer, void *tally, struct hone_error *err)
{
    for (const struct merged_table *table = hone_merged_tables; table->name; table++) {
        int64_t changed = 0;
        if (hone_merge_rows(writer, table, &changed, err) != HONE_OK)
            return sqlite3_errcode(writer->db) == SQLITE_CONSTRAINT ? hone_sql_blame_file(writer, err)
                                                                    : hone_failure(err);
        cJSON_AddNumberToObject(tally, table->name, (double)changed);
        writer->answers_changed |= changed > 0; /* New trials may change what is lent. */
    }
    HONE_TRY(hone_merge_settle(writer, tally, err));
    writer->changed_problem = 0;
    cJSON *row = hone_sql_row(writer, err,
                              "SELECT json_group_array(json_array(there, here)) AS \"pairs:json\""
                              " FROM (SELECT * FROM scratch.jobs_ids ORDER BY there DESC LIMIT 1000)",
                              "");
    enum hone_status status = row ? HONE_OK : hone_failure(err);
    hone_json_put(tally, "job_numbers", cJSON_DetachItemFromObject(row, "pairs"));
    cJSON_Delete(row);
    return status;
}

static enum hone_status merge_attached(struct hone_store *store, const char *path, cJSON *tally, struct hone_error *err)
{
    struct connection *writer = &store->writer;
    pthread_mutex_lock(&writer->lock);
    enum hone_status status = hone_sql_compose(writer, err, "ATTACH %Q AS there; ATTACH '' AS scratch", path);
    if (status == HONE_OK)
        status = hone_sql_transaction(store, merge_all, tally, err);
    sqlite3_exec(writer->db, "DETACH there; DETACH scratch", NULL, NULL, NULL);
    pthread_mutex_unlock(&writer->lock);
    return status;
}

cJSON *hone_store_merge(struct hone_store *store, const char *path, const char *blobs, struct hone_error *err)
{
    static const char *const told[][2] = {
        { "jobs", "jobs" },       { "trials", "trials" },   { "answers", "answers" }, { "withdrawn", "withdrawn" },
        { "pins", "pin_states" }, { "history", "history" }, { "nights", "nights" },   { "job_numbers", "job_numbers" },
    };
    cJSON *tally = cJSON_CreateObject(), *result = NULL;
    if (prepare(path, blobs, err) == HONE_OK && merge_attached(store, path, tally, err) == HONE_OK)
        result = cJSON_CreateObject();
    for (size_t i = 0; result && i < HONE_COUNT(told); i++)
        hone_json_put(result, told[i][0], cJSON_DetachItemFromObject(tally, told[i][1]));
    cJSON_Delete(tally);
    return result;
}
