/* The `export` method: a selection of the answers, a page at a time. */
#include "daemon/export_selector.h"
#include "daemon/interchange.h"

#include <string.h>

static enum hone_status add_answer(struct hone_selector *selector, const cJSON *place, struct hone_error *err)
{
    const char *operation = hone_json_text(selector->params, "operation", NULL);
    struct hone_venue *venue;
    HONE_TRY(hone_selector_test(selector, place, &venue, err));
    if (!venue)
        return HONE_OK;
    cJSON *answer = hone_stored_answer(venue, place, err);
    if (!answer && err->code >= HONE_NOMEM)
        return err->code;
    if (!answer)
        hone_selector_leave_out(selector, place, err->message);
    if (!answer || (operation && strcmp(operation, hone_json_text(answer, "operation", "")) != 0)) {
        cJSON_Delete(answer);
        return HONE_OK;
    }
    hone_json_put(answer, "model", hone_model_of(hone_json_get(place, "device")));
    cJSON_AddItemToArray(hone_json_get(selector->page, "answers"), answer);
    return HONE_OK;
}

static enum hone_status page_of_answers(struct hone_selector *selector, struct hone_error *err)
{
    const cJSON *place;
    if (!cJSON_AddArrayToObject(selector->page, "answers"))
        return hone_no_memory(err);
    cJSON *places = hone_selector_places(selector, hone_json_get(selector->params, "cursor"), false, err);
    enum hone_status status = places ? HONE_OK : hone_failure(err);
    cJSON_ArrayForEach (place, places)
        status = status == HONE_OK ? add_answer(selector, place, err) : status;
    hone_json_put(selector->page, "next", hone_cursor_after(places));
    cJSON_Delete(places);
    return status;
}

cJSON *hone_export_answers(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err)
{
    return hone_selector_page(page_of_answers, daemon, params, err);
}
