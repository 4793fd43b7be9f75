#include "answers/listing.h"

#include <string.h>

cJSON *hone_listing_match(const cJSON *listing, const char *id)
{
    cJSON *device, *first = NULL;
    cJSON_ArrayForEach (device, hone_json_get(listing, "devices")) {
        bool of_backend = strcasecmp(hone_json_text(device, "backend", ""), id) == 0;
        if (strcasecmp(hone_json_text(device, "id", ""), id) == 0 ||
            (of_backend && hone_json_is(device, "type", "gpu")))
            return device;
        if (of_backend && !first)
            first = device;
    }
    return first;
}

static enum hone_status explain_absence(const cJSON *listing, const char *id, struct hone_error *err)
{
    const char *ids[64];
    size_t count = 0;
    const cJSON *item;
    cJSON_ArrayForEach (item, hone_json_get(listing, "absent"))
        if (item->string && cJSON_IsString(item) && strlen(item->string) == strcspn(id, ":") &&
            strncasecmp(id, item->string, strlen(item->string)) == 0)
            return hone_listing_match(listing, item->string) /* The back end works, and a user's file is at fault. */
                       ? hone_fail(err, HONE_INVALID, "'%s' is not among the usable devices; %s", id, item->valuestring)
                       : hone_fail(err, HONE_DEVICE, "%s", item->valuestring);
    cJSON_ArrayForEach (item, hone_json_get(listing, "devices"))
        if (count < HONE_COUNT(ids))
            ids[count++] = hone_json_text(item, "id", "");
    return hone_fail(err, HONE_NOT_FOUND, "unknown device '%s'; %s; `hone devices` describes them", id,
                     hone_suggest(id, ids, count).text);
}

enum hone_status hone_listing_find(const cJSON *listing, const char *id, struct hone_device_info *device,
                                   struct hone_error *err)
{
    const cJSON *found = hone_listing_match(listing, id);
    hone_device_from_json(found, device);
    return found ? HONE_OK : explain_absence(listing, id, err);
}
