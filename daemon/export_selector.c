#include "daemon/export_selector.h"

#include "answers/answer.h"
#include "core/replay.h"

#include <string.h>

#define PLACES_PER_PAGE 256

static bool is_recording(const char *id)
{
    return strncmp(id, HONE_REPLAY_BACKEND ":", strlen(HONE_REPLAY_BACKEND ":")) == 0;
}

static enum hone_status open_selector(struct hone_selector *selector, const struct hone_daemon *daemon,
                                      struct hone_error *err)
{
    const char *id = hone_json_text(selector->params, "device", NULL);
    struct hone_device_info device;
    HONE_TRY(hone_venues_open(&selector->venues, daemon, selector->params, err));
    if (id && !is_recording(id)) {
        HONE_TRY(daemon->catalog.find_device(daemon->catalog.context, id, &device, err));
        selector->model = hone_device_to_json(&device);
    }
    selector->page = cJSON_CreateObject();
    return selector->page ? HONE_OK : hone_no_memory(err);
}

cJSON *hone_selector_places(const struct hone_selector *selector, const cJSON *after, bool by_trials,
                            struct hone_error *err)
{
    struct hone_place_query query = { selector->venues.named, by_trials, hone_store_id(after, "problem"),
                                      hone_store_id(after, "model"), PLACES_PER_PAGE };
    return hone_store_places(selector->venues.daemon->store, &query, err);
}

cJSON *hone_cursor_after(const cJSON *places)
{
    const cJSON *last = cJSON_GetArrayItem(places, PLACES_PER_PAGE - 1);
    cJSON *cursor = last ? cJSON_CreateObject() : NULL;
    if (cursor) {
        hone_json_put_copy(cursor, "problem", hone_json_get(last, "problem"));
        hone_json_put_copy(cursor, "model", hone_json_get(last, "model"));
    }
    return cursor;
}

void hone_selector_leave_out(struct hone_selector *selector, const cJSON *place, const char *reason)
{
    struct hone_error note;
    hone_error_set(&note, HONE_OK, "%s %s on %s: %s", hone_json_text(place, "op", ""),
                   hone_json_pairs(hone_json_get(place, "shape")).text,
                   hone_json_text(hone_json_get(place, "device"), "name", ""), reason);
    hone_json_put(selector->page, "left_out", cJSON_CreateNumber(hone_json_number(selector->page, "left_out", 0) + 1));
    hone_json_put(selector->page, "reason", cJSON_CreateString(note.message));
}

enum hone_status hone_selector_test(struct hone_selector *selector, const cJSON *place, struct hone_venue **venue,
                                    struct hone_error *err)
{
    const cJSON *device = hone_json_get(place, "device");
    const char *id = hone_json_text(selector->params, "device", NULL);
    *venue = NULL;
    if (selector->model ? !hone_same_model(device, selector->model)
                        : id && strcmp(id, hone_json_text(device, "id", "")) != 0)
        return HONE_OK;
    struct hone_venue *found = hone_venue_find(&selector->venues, hone_json_text(place, "op", ""), device, err);
    if (found && hone_venue_agrees(found, place, selector->params, err))
        *venue = found;
    else if (err->code >= HONE_NOMEM)
        return err->code;
    else if (!found || err->code != HONE_UNSUPPORTED)
        hone_selector_leave_out(selector, place, err->message);
    return HONE_OK;
}

cJSON *hone_stored_answer(struct hone_venue *venue, const cJSON *place, struct hone_error *err)
{
    static const char *const sections[] = { "shape", "tensors", "attributes" };
    hone_json_put_members(venue->request, place, sections, HONE_COUNT(sections));
    cJSON *answer = hone_answer_look_up(&venue->catalog, venue->request, err);
    if (answer && !hone_json_is(answer, "match", "exact")) {
        hone_error_set(err, HONE_UNSUPPORTED, "%s", hone_json_text(answer, "message", "its config no longer applies"));
        cJSON_Delete(answer);
        return NULL;
    }
    return answer;
}

cJSON *hone_selector_page(enum hone_status (*fill)(struct hone_selector *, struct hone_error *),
                          const struct hone_daemon *daemon, const cJSON *params, struct hone_error *err)
{
    struct hone_selector selector = { .params = params };
    if (open_selector(&selector, daemon, err) != HONE_OK || fill(&selector, err) != HONE_OK) {
        cJSON_Delete(selector.page);
        selector.page = NULL;
    }
    cJSON_Delete(selector.model);
    hone_venues_clear(&selector.venues);
    return selector.page;
}
