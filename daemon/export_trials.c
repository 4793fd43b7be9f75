/* The `export_trials` method: one operation's trials of one problem on one model, a page at a time. */
#include "core/replay.h"
#include "daemon/export_selector.h"
#include "daemon/interchange.h"

#include <string.h>

#define TRIALS_PER_PAGE 1024

/* Names what sets two places apart, as it would be typed. */
static enum hone_status refuse_several(const cJSON *first, const cJSON *second, struct hone_error *err)
{
    const char *op = hone_json_text(first, "op", ""), *other_op = hone_json_text(second, "op", "");
    if (strcmp(op, other_op) != 0)
        return hone_fail(err, HONE_INVALID,
                         "the format holds one problem, but both %s and %s have trials; give one as OP", op, other_op);
    if (hone_store_id(first, "problem") == hone_store_id(second, "problem"))
        return hone_fail(err, HONE_INVALID,
                         "the format holds one device, but both %s and %s have trials; give --device",
                         hone_json_text(hone_json_get(first, "device"), "id", ""),
                         hone_json_text(hone_json_get(second, "device"), "id", ""));
    cJSON *a = hone_problem_overlay(first, NULL), *b = hone_problem_overlay(second, NULL);
    hone_error_set(err, HONE_INVALID,
                   "the format holds one problem, but several of %s have trials, such as '%s' and '%s'; "
                   "narrow it with OP NAME=VALUE...",
                   op, hone_json_pairs(hone_json_get(a, "shape")).text,
                   hone_json_pairs(hone_json_get(b, "shape")).text);
    cJSON_Delete(a);
    cJSON_Delete(b);
    return HONE_INVALID;
}

static const cJSON *choose_operation(const cJSON *tried, const char *wanted, struct hone_error *err)
{
    char names[512] = "";
    const cJSON *each;
    cJSON_ArrayForEach (each, tried) {
        const char *name = hone_json_text(each, "name", "");
        if (wanted ? strcmp(name, wanted) == 0 : !tried->child->next)
            return each;
        hone_append_item(names, sizeof names, name);
    }
    if (wanted)
        hone_error_set(err, HONE_NOT_FOUND, "'%s' has no trials of this problem; these have: %s", wanted, names);
    else
        hone_error_set(err, HONE_INVALID, "the format holds one operation, but these have trials: %s; give --operation",
                       names);
    return NULL;
}

static cJSON *tried_operations(const struct hone_selector *selector, const cJSON *place, struct hone_error *err)
{
    return hone_store_tried_operations(selector->venues.daemon->store, hone_store_id(place, "problem"),
                                       hone_store_id(place, "model"), err);
}

/* Like hone_selector_test(), but it also leaves out a place where the request's operation has no trials. */
static enum hone_status test_place(struct hone_selector *selector, const cJSON *place, struct hone_venue **venue,
                                   struct hone_error *err)
{
    const char *wanted = hone_json_text(selector->params, "operation", NULL);
    HONE_TRY(hone_selector_test(selector, place, venue, err));
    if (!*venue || !wanted)
        return HONE_OK;
    cJSON *tried = tried_operations(selector, place, err);
    if (!tried)
        return hone_failure(err);
    if (!choose_operation(tried, wanted, err)) {
        hone_selector_leave_out(selector, place, err->message);
        *venue = NULL;
    }
    cJSON_Delete(tried);
    return HONE_OK;
}

/* The caller deletes `*chosen`, even on failure. */
static enum hone_status find_only_place(struct hone_selector *selector, cJSON **chosen, struct hone_venue **venue,
                                        struct hone_error *err)
{
    enum hone_status status = HONE_OK;
    cJSON *cursor = NULL;
    do {
        const cJSON *place;
        cJSON *places = hone_selector_places(selector, cursor, true, err);
        status = places ? HONE_OK : hone_failure(err);
        cJSON_ArrayForEach (place, places) {
            struct hone_venue *selected = NULL;
            status = status == HONE_OK ? test_place(selector, place, &selected, err) : status;
            if (selected && *chosen) {
                status = refuse_several(*chosen, place, err);
            } else if (selected) {
                *chosen = cJSON_Duplicate(place, true);
                *venue = selected;
            }
        }
        cJSON_Delete(cursor);
        cursor = status == HONE_OK ? hone_cursor_after(places) : NULL;
        cJSON_Delete(places);
    } while (cursor);
    if (status != HONE_OK || *chosen)
        return status;
    return hone_fail(err, HONE_NOT_FOUND, "no trial matches; %s",
                     hone_json_text(selector->page, "reason", "`hone export` alone lists what has been tuned"));
}

static cJSON *describe_subject(struct hone_venue *venue, const cJSON *place, const cJSON *operation)
{
    static const char *const shared[] = { "op", "shape", "tensors", "attributes" };
    const cJSON *name = hone_json_get(operation, "name");
    const cJSON *launch = cJSON_GetArrayItem(hone_json_get(hone_json_get(operation, "document"), "launches"), 0);
    struct hone_error ignored;
    cJSON *subject = cJSON_CreateObject(), *answer = hone_stored_answer(venue, place, &ignored);
    hone_json_put_members(subject, place, shared, HONE_COUNT(shared));
    cJSON_AddStringToObject(subject, "device", venue->pool.device.id);
    hone_json_put(subject, "model", hone_model_of(hone_json_get(place, "device")));
    cJSON_AddBoolToObject(subject, "simulated", venue->pool.device.simulated);
    cJSON_AddBoolToObject(subject, "replayed", hone_device_is_replayed(&venue->pool.device));
    hone_json_put_copy(subject, "operation", name);
    hone_json_put_copy(subject, "kernel", hone_json_get(launch, "kernel") ? hone_json_get(launch, "kernel") : name);
    bool is_answer = cJSON_Compare(hone_json_get(answer, "operation"), name, true);
    hone_json_put_copy(subject, "best", is_answer ? hone_json_get(answer, "config") : NULL);
    cJSON_Delete(answer);
    return subject;
}

/* The first page has only the subject, and the cursor at its trials. */
static enum hone_status page_of_subject(struct hone_selector *selector, struct hone_error *err)
{
    struct hone_venue *venue = NULL;
    const cJSON *operation = NULL;
    cJSON *place = NULL, *tried = NULL;
    if (find_only_place(selector, &place, &venue, err) == HONE_OK)
        tried = tried_operations(selector, place, err);
    if (tried)
        operation = choose_operation(tried, hone_json_text(selector->params, "operation", NULL), err);
    if (operation) {
        hone_json_put(selector->page, "subject", describe_subject(venue, place, operation));
        cJSON_AddArrayToObject(selector->page, "trials");
        hone_json_put_copy(selector->page, "next", hone_json_get(operation, "trials"));
        cJSON_DeleteItemFromObject(selector->page, "left_out");
        cJSON_DeleteItemFromObject(selector->page, "reason");
    }
    cJSON_Delete(place);
    cJSON_Delete(tried);
    return operation ? HONE_OK : hone_failure(err);
}

static enum hone_status page_of_trials(struct hone_selector *selector, struct hone_error *err)
{
    const cJSON *cursor = hone_json_get(selector->params, "cursor");
    if (!cursor)
        return page_of_subject(selector, err);
    cJSON *trials = hone_store_trial_page(selector->venues.daemon->store, cursor, TRIALS_PER_PAGE, err);
    if (!trials)
        return hone_failure(err);
    const cJSON *last = cJSON_GetArrayItem(trials, TRIALS_PER_PAGE - 1);
    cJSON *next = last ? cJSON_Duplicate(cursor, true) : NULL;
    if (next)
        hone_json_put_copy(next, "after", hone_json_get(last, "trial"));
    hone_json_put(selector->page, "trials", trials);
    hone_json_put(selector->page, "next", next);
    return HONE_OK;
}

cJSON *hone_export_trials(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    return hone_selector_page(page_of_trials, daemon, params, err);
}
