#include "daemon/miss_rating.h"

#include "answers/answer.h"
#include "core/region.h"
#include "daemon/devices.h"
#include "daemon/miss_value.h"
#include "store/misses.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Few enough that a job's trials never wait long for the writer. */
#define CHANGES_PER_COMMIT 256
/* Past this many names in one pass, the board is being fed nonsense. */
#define MAX_DEVICE_NAMES 64

struct found_device {
    char name[64];
    struct hone_device_info info;
    int64_t row; /* in the store, or 0 until that is needed */
    struct hone_error absence;
};

static enum hone_status recall_device(struct hone_rating *rating, const char *name, struct found_device **found,
                                      struct hone_error *err)
{
    size_t at = 0;
    while (at < rating->device_count && strcmp(rating->devices[at].name, name) != 0)
        at++;
    if (at == rating->device_count) {
        struct found_device device = { 0 };
        if (at == MAX_DEVICE_NAMES || snprintf(device.name, sizeof device.name, "%s", name) >= (int)sizeof device.name)
            return hone_fail(err, HONE_NOT_FOUND, "unknown device '%s'", device.name);
        if (!hone_grow(&rating->devices, at, sizeof device))
            return hone_no_memory(err);
        device.absence.code = hone_devices_find(rating->daemon->devices, name, &device.info, &device.absence);
        rating->devices[rating->device_count++] = device;
    }
    *found = &rating->devices[at];
    if ((*found)->absence.code != HONE_OK)
        *err = (*found)->absence;
    return (*found)->absence.code;
}

static enum hone_status find_device(void *rating, const char *name, struct hone_device_info *device,
                                    struct hone_error *err)
{
    struct found_device *found;
    HONE_TRY(recall_device(rating, name, &found, err));
    *device = found->info;
    return HONE_OK;
}

static const struct hone_field request_fields[] = {
    { "op", cJSON_String, true },          { "shape", cJSON_Object, false },  { "tensors", cJSON_Object, false },
    { "attributes", cJSON_Object, false }, { "device", cJSON_String, false },
};

cJSON *hone_miss_request(const cJSON *object)
{
    struct hone_error ignored;
    cJSON *request = cJSON_CreateObject();
    for (const struct hone_field *field = request_fields; field < request_fields + HONE_COUNT(request_fields); field++)
        hone_json_put_copy(request, field->name, hone_json_get(object, field->name));
    if (hone_json_check(request, request_fields, HONE_COUNT(request_fields), &ignored) == HONE_OK)
        return request;
    cJSON_Delete(request);
    return NULL;
}

void hone_rating_begin(struct hone_rating *rating, const struct hone_daemon *daemon)
{
    *rating = (struct hone_rating){ .daemon = daemon,
                                    .catalog = daemon->catalog,
                                    .generation = hone_board_generation(daemon->board),
                                    .changes = cJSON_CreateArray() };
    rating->catalog.find_device = find_device;
    rating->catalog.context = rating;
}

/* After one failure the store is left alone, since each try may wait seconds for a lock. */
static void commit(struct hone_rating *rating)
{
    const cJSON *change;
    if (rating->failure.code == HONE_OK && (cJSON_GetArraySize(rating->changes) || rating->dropped))
        rating->failure.code = hone_store_change_misses(rating->daemon->store, rating->changes, rating->generation,
                                                        rating->dropped, &rating->failure);
    if (rating->failure.code == HONE_OK)
        rating->dropped = 0;
    else
        cJSON_ArrayForEach (change, rating->changes)
            rating->dropped += (uint64_t)hone_json_number(change, "count", 0);
    cJSON_Delete(rating->changes);
    rating->changes = cJSON_CreateArray();
}

static void add_change(struct hone_rating *rating, cJSON *change)
{
    if (!cJSON_AddItemToArray(rating->changes, change))
        cJSON_Delete(change);
    if (cJSON_GetArraySize(rating->changes) >= CHANGES_PER_COMMIT)
        commit(rating);
}

enum hone_status hone_rating_end(struct hone_rating *rating, struct hone_error *err)
{
    commit(rating);
    cJSON_Delete(rating->changes);
    free(rating->devices);
    *err = rating->failure;
    return err->code;
}

/* A user's operation may put an attribute's text into a macro or a command. Were such a miss tuned, someone who may
 * only query would have had code run. */
static bool could_carry_code(const struct hone_problem *problem)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_,";
    for (size_t i = 0; !problem->signature->builtin && i < problem->signature->attribute_count; i++) {
        const char *text = cJSON_GetStringValue(problem->attributes[i]);
        if (text && text[strspn(text, plain)])
            return true;
    }
    return false;
}

static enum hone_status describe(struct hone_rating *rating, struct hone_pool *pool, const cJSON *answer, cJSON **miss,
                                 struct hone_error *err)
{
    struct hone_problem problem;
    struct hone_miss_value value;
    struct found_device *device;
    HONE_TRY(hone_pool_read(pool, pool->entries, answer, &problem, err));
    if (rating->daemon->settings.query_group.named && could_carry_code(&problem))
        return hone_fail(err, HONE_INVALID, "an attribute's text is more than plain words");
    HONE_TRY(hone_miss_value(pool, &problem, answer, &value, err));
    HONE_TRY(recall_device(rating, pool->device.id, &device, err));
    if (rating->failure.code != HONE_OK)
        return hone_fail(err, rating->failure.code, "%s", rating->failure.message);
    if (!device->row && hone_store_device(pool->store, &device->info, &device->row, err) != HONE_OK) {
        device->row = 0; /* Its transaction may have failed only at the commit. */
        rating->failure = *err;
        return hone_failure(err);
    }
    *miss = hone_problem_to_json(&problem);
    cJSON_AddStringToObject(*miss, "key", hone_problem_key(&problem).text);
    cJSON_AddStringToObject(*miss, "device", pool->device.id);
    cJSON_AddNumberToObject(*miss, "device_row", (double)device->row);
    hone_json_put_copy(*miss, "match", hone_json_get(answer, "match"));
    hone_json_put_copy(*miss, "distance", hone_json_get(answer, "distance"));
    cJSON_AddNumberToObject(*miss, "estimated_time_ns", value.time_ns);
    cJSON_AddNumberToObject(*miss, "saving_ns", value.saving_ns);
    /* A later rating has only the subkind's name to go by. */
    cJSON_AddBoolToObject(*miss, "provisional", pool->sent_count > 0);
    return *miss ? HONE_OK : hone_no_memory(err);
}

/* Leaves `*miss` NULL if the answer is exact. */
static enum hone_status rate(struct hone_rating *rating, const cJSON *request, cJSON **miss, struct hone_error *err)
{
    struct hone_pool pool;
    bool opened = hone_pool_open(&pool, &rating->catalog, request, err) == HONE_OK;
    pool.hasty = true;
    cJSON *answer = opened ? hone_answer_in_pool(&pool, request, request, err) : NULL;
    enum hone_status status = answer ? HONE_OK : hone_failure(err);
    *miss = NULL;
    if (answer && !hone_json_is(answer, "match", "exact"))
        status = describe(rating, &pool, answer, miss, err);
    hone_pool_clear(&pool);
    cJSON_Delete(answer);
    return status;
}

void hone_rating_count(struct hone_rating *rating, const cJSON *request, uint64_t count, int64_t first, int64_t last)
{
    cJSON *miss = NULL;
    struct hone_error ignored;
    if (!request || rating->failure.code != HONE_OK || rate(rating, request, &miss, &ignored) != HONE_OK)
        rating->dropped += count;
    if (!miss)
        return;
    cJSON_AddNumberToObject(miss, "count", (double)count);
    cJSON_AddNumberToObject(miss, "first", (double)first);
    cJSON_AddNumberToObject(miss, "last", (double)last);
    add_change(rating, miss);
}

static enum hone_status check_model(struct hone_rating *rating, const cJSON *row, struct hone_error *err)
{
    struct hone_device_info then, now;
    hone_device_from_json(hone_json_get(row, "model"), &then);
    HONE_TRY(find_device(rating, hone_json_text(row, "device", ""), &now, err));
    if (strcmp(then.vendor, now.vendor) != 0 || strcmp(then.name, now.name) != 0 ||
        then.compute_units != now.compute_units)
        return hone_fail(err, HONE_NOT_FOUND, "%s is no longer the device that this was asked for, %s", now.id,
                         then.name);
    return HONE_OK;
}

bool hone_rating_renew(struct hone_rating *rating, const cJSON *row)
{
    struct hone_error reason;
    cJSON *change = NULL, *request = hone_miss_request(row);
    bool answered = check_model(rating, row, &reason) == HONE_OK && rate(rating, request, &change, &reason) == HONE_OK;
    cJSON_Delete(request);
    bool exact = answered && !change;
    if (!change)
        change = cJSON_CreateObject();
    hone_json_put_copy(change, "id", hone_json_get(row, "id"));
    if (!answered)
        cJSON_AddStringToObject(change, "message", reason.message);
    add_change(rating, change);
    return !exact;
}
