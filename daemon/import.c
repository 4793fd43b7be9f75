/* The `import` method: every row is checked, and only then are all stored at once. */
#include "proto/import.h"
#include "daemon/blobs.h"
#include "daemon/import_check.h"
#include "daemon/interchange.h"

#include <stdlib.h>
#include <string.h>

static enum hone_status check_row(struct hone_import_check *check, const cJSON *row, struct hone_error *err)
{
    if (check->row_count + check->excluded == HONE_MAX_IMPORT_ROWS)
        return hone_fail(err, HONE_INVALID, "an import takes at most %d rows", HONE_MAX_IMPORT_ROWS);
    enum hone_status status = hone_import_check_row(check, row, err);
    if (status != HONE_OK && hone_json_text(row, "at", NULL))
        hone_error_prefix(err, "%.60s", hone_json_text(row, "at", ""));
    return status;
}

static enum hone_status check_blob(struct hone_import_check *check, const char *hash, struct hone_error *err)
{
    char *line = NULL;
    size_t room = 0;
    FILE *file = hone_blobs_take(check->venues.daemon, hash, HONE_IMPORT_BLOB_START, err);
    enum hone_status status = file ? HONE_OK : hone_failure(err);
    for (ssize_t length, number = 0; status == HONE_OK && (length = getline(&line, &room, file)) > 0; number++) {
        if (number == 0)
            continue;
        cJSON *row = hone_json_parse(line, (size_t)length, err);
        status = row ? check_row(check, row, err) : hone_failure(err);
        cJSON_Delete(row);
    }
    if (status == HONE_OK && !feof(file))
        status = hone_fail(err, HONE_IO, "cannot read the blob: %m");
    if (file)
        fclose(file);
    free(line);
    return status;
}

static enum hone_status check_all(struct hone_import_check *check, const cJSON *params, struct hone_error *err)
{
    const struct hone_venues *venues = &check->venues;
    const cJSON *row;
    if (hone_json_get(params, "blob"))
        HONE_TRY(check_blob(check, hone_json_text(params, "blob", ""), err));
    cJSON_ArrayForEach (row, hone_json_get(params, "rows"))
        HONE_TRY(check_row(check, row, err));
    if (check->row_count == 0)
        return hone_fail(err, HONE_INVALID, "it holds no %s", check->excluded ? "config that is valid" : "results");
    for (size_t i = 0; i < venues->sent_count; i++)
        HONE_TRY(hone_blobs_require(venues->daemon, venues->sent[i], err));
    return HONE_OK;
}

/* Adds to a list with bare commas, unless the item is in it. */
static void mention(char *list, size_t size, const char *item)
{
    size_t length = strlen(item);
    for (const char *at = list; *at; at += strcspn(at, ","), at += *at == ',')
        if (strcspn(at, ",") == length && strncmp(at, item, length) == 0)
            return;
    hone_append(list, size, "%s%s", list[0] ? "," : "", item);
}

/* Only the operations that a pool has accepted are registered. */
static size_t list_sent(const struct hone_venues *venues, const struct hone_operation **ops)
{
    size_t count = 0;
    for (size_t i = 0; i < venues->sent_count; i++) {
        const struct hone_venue *venue = venues->first;
        while (venue && strcmp(venue->pool.entries->signature->op, venues->sent[i]->op) != 0)
            venue = venue->next;
        if (venue)
            ops[count++] = venues->sent[i];
    }
    return count;
}

static cJSON *store_all(const struct hone_import_check *check, cJSON *params, struct hone_error *err)
{
    const struct hone_operation *sent[HONE_MAX_COMPETITORS];
    char ops[512] = "", devices[512] = "", message[512] = "";
    struct hone_import_tally tally;
    for (size_t i = 0; i < check->place_count; i++) {
        mention(ops, sizeof ops, check->places[i].problem.signature->op);
        mention(devices, sizeof devices, check->places[i].device->id);
    }
    hone_append(message, sizeof message, "imported from %s", hone_json_text(params, "source", ""));
    hone_mend_utf8(message);
    cJSON_DeleteItemFromObject(params, "rows");
    struct hone_new_job job = { .op = ops, .device = devices, .request = params, .registering = sent };
    job.registering_count = list_sent(&check->venues, sent);
    struct hone_import import = { &job, message, check->places, check->place_count, check->rows, check->row_count };
    if (hone_store_import(check->venues.daemon->store, &import, &tally, err) != HONE_OK)
        return NULL;

    cJSON *result = cJSON_CreateObject();
    hone_json_put(result, "job", tally.job ? cJSON_CreateNumber((double)tally.job) : NULL);
    cJSON_AddStringToObject(result, "op", ops);
    cJSON_AddStringToObject(result, "device", devices);
    cJSON_AddNumberToObject(result, "problems", (double)check->place_count);
    cJSON_AddNumberToObject(result, "trials", (double)tally.trials);
    cJSON_AddNumberToObject(result, "known", (double)tally.known);
    cJSON_AddNumberToObject(result, "excluded", (double)check->excluded);
    cJSON_AddNumberToObject(result, "answers", (double)tally.answers);
    cJSON_AddNumberToObject(result, "pins", (double)tally.pins);
    cJSON_AddNumberToObject(result, "kept", (double)tally.kept);
    return result;
}

cJSON *hone_import_rows(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_import_check check = { 0 };
    bool sound =
        hone_venues_open(&check.venues, daemon, params, err) == HONE_OK && check_all(&check, params, err) == HONE_OK;
    cJSON *result = sound ? store_all(&check, params, err) : NULL;
    hone_import_check_clear(&check);
    return result;
}
