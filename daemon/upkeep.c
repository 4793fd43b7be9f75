/* The `merge` and `gc` methods. */
#include "store/upkeep.h"
#include "daemon/blobs.h"
#include "daemon/methods.h"
#include "proto/settings.h"

#include <math.h>
#include <unistd.h>

/* A blob is sent before the request that names it, so a new one is kept whatever the retention. */
#define BLOB_GRACE_SECONDS 3600

static cJSON *merge(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    struct hone_blob_path copy;
    if (hone_blobs_claim(daemon, hone_json_text(params, "blob", ""), "SQLite format 3", &copy, err) != HONE_OK)
        return NULL;
    cJSON *tally = hone_store_merge(daemon->store, copy.text, daemon->paths.blobs, err);
    unlink(copy.text);
    if (tally)
        hone_log("merged a store: %.0f jobs, %.0f trials, %.0f answers", hone_json_number(tally, "jobs", 0),
                 hone_json_number(tally, "trials", 0), hone_json_number(tally, "answers", 0));
    return tally;
}

static cJSON *gc(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    double keep = daemon->settings.keep_seconds;
    bool dry_run = hone_json_flag(params, "dry_run");
    if (hone_json_get(params, "keep") && hone_parse_age(hone_json_text(params, "keep", ""), &keep, err) != HONE_OK)
        return NULL;
    cJSON *result = hone_store_gc(daemon->store, keep, dry_run, err);
    if (!result)
        return NULL;
    struct hone_blob_sweep sweep = { .needed = hone_json_text(result, "needed_blobs", NULL),
                                     .keep_seconds = fmax(keep, BLOB_GRACE_SECONDS),
                                     .dry_run = dry_run };
    if ((sweep.needed ? hone_blobs_sweep(daemon, &sweep, err) : hone_no_memory(err)) != HONE_OK) {
        cJSON_Delete(result);
        return NULL;
    }
    cJSON_DeleteItemFromObject(result, "needed_blobs");
    cJSON_AddNumberToObject(result, "blobs", (double)sweep.count);
    cJSON_AddNumberToObject(result, "blob_bytes", sweep.bytes);
    cJSON_AddNumberToObject(result, "keep_seconds", keep);
    cJSON_AddBoolToObject(result, "dry_run", dry_run);
    if (!dry_run)
        hone_log("gc dropped %.0f sets of samples, %.0f trials and %zu data files",
                 hone_json_number(result, "sample_sets", 0), hone_json_number(result, "trials", 0), sweep.count);
    return result;
}

static const struct hone_field merge_fields[] = { { "blob", cJSON_String, true } };

static const struct hone_field gc_fields[] = { { "keep", cJSON_String, false }, { "dry_run", HONE_JSON_BOOL, false } };

const struct hone_method hone_upkeep_methods[] = {
    { "merge", HONE_RIGHT_SUBMIT, HONE_FIELDS(merge_fields), .run = merge },
    { "gc", HONE_RIGHT_SUBMIT, HONE_FIELDS(gc_fields), .run = gc },
    { 0 },
};
