#include "daemon/venues.h"

#include "core/problem.h"
#include "core/replay.h"
#include "store/interchange.h"

#include <stdlib.h>
#include <string.h>

#define MAX_VENUES 1024

static const char *const model_members[] = { "backend", "vendor", "name", "compute_units" };

bool hone_venues_name(const struct hone_venues *venues, const char *op)
{
    const cJSON *name;
    cJSON_ArrayForEach (name, venues->named)
        if (strcmp(name->valuestring, op) == 0)
            return true;
    return false;
}

static void add_name(struct hone_venues *venues, const char *op)
{
    if (!hone_venues_name(venues, op))
        cJSON_AddItemToArray(venues->named, cJSON_CreateString(op));
}

enum hone_status hone_venues_open(struct hone_venues *venues, const struct hone_daemon *daemon, const cJSON *params,
                                  struct hone_error *err)
{
    const char *names = hone_json_text(params, "op", "");
    const cJSON *document;
    *venues = (struct hone_venues){ .daemon = daemon, .params = params, .named = cJSON_CreateArray() };
    if (!venues->named)
        return hone_no_memory(err);
    for (char name[256], op[256]; hone_next_item(&names, name, sizeof name);) {
        if (cJSON_GetArraySize(venues->named) == MAX_VENUES)
            return hone_fail(err, HONE_INVALID, "'op' names more than %d subkinds", MAX_VENUES);
        hone_subkind_named(name, op, sizeof op);
        add_name(venues, op);
    }
    cJSON_ArrayForEach (document, hone_json_get(params, "operations")) {
        if (venues->sent_count == HONE_COUNT(venues->sent))
            return hone_fail(err, HONE_INVALID, "a request takes at most %d operation files", HONE_MAX_COMPETITORS);
        if (!(venues->sent[venues->sent_count] = hone_operation_parse(document, err))) {
            hone_error_prefix(err, "operations[%zu]", venues->sent_count);
            return hone_failure(err);
        }
        add_name(venues, venues->sent[venues->sent_count++]->op);
    }
    return HONE_OK;
}

void hone_venues_clear(struct hone_venues *venues)
{
    for (struct hone_venue *venue = venues->first, *next; venue; venue = next) {
        next = venue->next;
        hone_pool_clear(&venue->pool);
        cJSON_Delete(venue->request);
        cJSON_Delete(venue->key);
        free(venue);
    }
    for (size_t i = 0; i < venues->sent_count; i++)
        hone_operation_free(venues->sent[i]);
    cJSON_Delete(venues->named);
}

cJSON *hone_model_of(const cJSON *device)
{
    cJSON *model = cJSON_CreateObject();
    hone_json_put_members(model, device, model_members, HONE_COUNT(model_members));
    return model;
}

bool hone_same_model(const cJSON *a, const cJSON *b)
{
    for (size_t i = 0; i < HONE_COUNT(model_members); i++)
        if (!hone_json_same(a, b, model_members[i]))
            return false;
    return true;
}

static enum hone_status find_remembered(void *venue, const char *id, struct hone_device_info *device,
                                        struct hone_error *err)
{
    *device = ((const struct hone_venue *)venue)->remembered;
    return HONE_OK;
}

/* An id says nothing of the model: opencl:0 is another device on each machine, and after each new card. */
static enum hone_status name_model(struct hone_venue *venue, const cJSON *model, struct hone_error *err)
{
    struct hone_catalog *catalog = &venue->catalog;
    const char *backend = hone_json_text(model, "backend", "");
    const cJSON *device, *id = NULL;
    bool listed = catalog->find_device(catalog->context, backend, &venue->remembered, err) == HONE_OK;
    cJSON *row = listed ? hone_store_listing(catalog->store, err) : NULL;
    cJSON_ArrayForEach (device, hone_json_get(hone_json_get(row, "listing"), "devices"))
        id = !id && hone_same_model(device, model) ? hone_json_get(device, "id") : id;
    hone_json_put_copy(venue->request, "device", id ? id : hone_json_get(model, "id"));
    cJSON_Delete(row);
    if (listed && !row)
        return hone_failure(err);
    if (id)
        return HONE_OK;
    if (!hone_json_get(model, "fingerprint"))
        return hone_fail(err, HONE_NOT_FOUND,
                         "it is for '%s' with %.0f compute units, which is not here; --device D takes it for another",
                         hone_json_text(model, "name", ""), hone_json_number(model, "compute_units", 0));
    hone_device_from_json(model, &venue->remembered);
    catalog->find_device = find_remembered;
    catalog->context = venue;
    return HONE_OK;
}

/* By name, an operation stands only for its latest recording, so that of another device is sent in its place. */
static enum hone_status add_recording(const struct hone_venue *venue, const char *op, const cJSON *model,
                                      cJSON *documents, struct hone_error *err)
{
    const char *name = hone_json_text(model, "name", "");
    cJSON *row = hone_store_recording(venue->catalog.store, op, name, err);
    if (!row)
        return hone_failure(err);
    bool found = cJSON_AddItemToArray(documents, cJSON_DetachItemFromObject(row, "document"));
    cJSON_Delete(row);
    return found ? HONE_OK
                 : hone_fail(err, HONE_NOT_FOUND, "there is no recording of %s on '%s'; import that first", op, name);
}

static enum hone_status open_venue(const struct hone_venues *venues, struct hone_venue *venue, const char *op,
                                   const cJSON *device, struct hone_error *err)
{
    venue->catalog = venues->daemon->catalog;
    venue->request = cJSON_CreateObject();
    cJSON *documents = cJSON_AddArrayToObject(venue->request, "operations");
    if (!documents)
        return hone_no_memory(err);
    for (size_t i = 0; i < venues->sent_count; i++)
        if (strcmp(venues->sent[i]->op, op) == 0)
            cJSON_AddItemToArray(documents, cJSON_Duplicate(venues->sent[i]->document, true));
    if (hone_json_is(device, "backend", HONE_REPLAY_BACKEND))
        HONE_TRY(add_recording(venue, op, device, documents, err));
    else if (cJSON_IsObject(device))
        HONE_TRY(name_model(venue, device, err));
    else
        hone_json_put_copy(venue->request, "device", device);
    if (!documents->child)
        cJSON_AddStringToObject(venue->request, "op", op);
    HONE_TRY(hone_pool_open(&venue->pool, &venue->catalog, venue->request, err));
    return strcmp(venue->pool.entries->signature->op, op) == 0
               ? HONE_OK
               : hone_fail(err, HONE_INVALID, "'%s' is not one kind/subkind", op);
}

static struct hone_venue *add_venue(struct hone_venues *venues, const char *op, const cJSON *device,
                                    struct hone_error *err)
{
    struct hone_error failure;
    if (venues->count == MAX_VENUES) {
        hone_error_set(err, HONE_INVALID, "there are more than %d pairs of subkind and device", MAX_VENUES);
        return NULL;
    }
    struct hone_venue *venue = calloc(1, sizeof *venue);
    if (!venue) {
        (void)hone_no_memory(err);
        return NULL;
    }
    venue->next = venues->first;
    venues->first = venue;
    venues->count++;
    venue->key = cJSON_CreateObject();
    cJSON_AddStringToObject(venue->key, "op", op);
    hone_json_put_copy(venue->key, "device", device);
    if (open_venue(venues, venue, op, device, &failure) != HONE_OK)
        venue->failure = failure;
    return venue;
}

static bool is_venue(const struct hone_venue *venue, const char *op, const cJSON *device)
{
    const cJSON *own = hone_json_get(venue->key, "device");
    return hone_json_is(venue->key, "op", op) && (own == device || cJSON_Compare(own, device, true));
}

struct hone_venue *hone_venue_find(struct hone_venues *venues, const char *op, const cJSON *device,
                                   struct hone_error *err)
{
    struct hone_venue *venue = venues->first;
    while (venue && !is_venue(venue, op, device))
        venue = venue->next;
    if (!venue && !(venue = add_venue(venues, op, device, err)))
        return NULL;
    if (venue->failure.code == HONE_OK)
        return venue;
    *err = venue->failure;
    return NULL;
}

/* A problem's names are looked up whatever their section, so one section can hold them all. */
cJSON *hone_problem_overlay(const cJSON *first, const cJSON *second)
{
    static const char *const sections[] = { "shape", "tensors", "attributes" };
    cJSON *problem = cJSON_CreateObject(), *all = cJSON_AddObjectToObject(problem, "shape");
    const cJSON *member, *sources[] = { first, second };
    for (size_t s = 0; s < HONE_COUNT(sources); s++)
        for (size_t i = 0; i < HONE_COUNT(sections); i++)
            cJSON_ArrayForEach (member, hone_json_get(sources[s], sections[i]))
                if (member->string && !hone_json_get(all, member->string))
                    hone_json_put_copy(all, member->string, member);
    return problem;
}

/* Where the request's expression is another, the problem's tensors may rightly be unknown to it. */
static enum hone_status compare(struct hone_pool *pool, const cJSON *json, const cJSON *overlay, struct hone_error *why)
{
    struct hone_problem own, wanted;
    HONE_TRY(hone_pool_read(pool, pool->entries, json, &own, why));
    HONE_TRY(hone_pool_read(pool, pool->entries, overlay, &wanted, why));
    if (own.signature == wanted.signature)
        HONE_TRY(hone_pool_check_names(pool, overlay, why));
    if (strcmp(hone_problem_key(&own).text, hone_problem_key(&wanted).text) == 0)
        return HONE_OK;
    return hone_fail(why, HONE_UNSUPPORTED, "it is for %.400s, not %.400s", hone_problem_key(&own).text,
                     hone_problem_key(&wanted).text);
}

bool hone_venue_agrees(struct hone_venue *venue, const cJSON *json, const cJSON *params, struct hone_error *why)
{
    cJSON *overlay = hone_problem_overlay(params, json);
    bool agrees = compare(&venue->pool, json, overlay, why) == HONE_OK;
    cJSON_Delete(overlay);
    return agrees;
}
