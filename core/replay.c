#include "core/replay.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const struct hone_field fields[] = {
    { "device", cJSON_String, true },
    { "blob", cJSON_String, true },
};

/* "NVIDIA RTX A4000" is replay:nvidia-rtx-a4000. */
static void name_device(struct hone_device_info *device, const char *name)
{
    bool gap = false;
    snprintf(device->name, sizeof device->name, "%s", name);
    hone_mend_utf8(device->name);
    snprintf(device->id, sizeof device->id, HONE_REPLAY_BACKEND ":");
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        if (isalnum(*at))
            hone_append(device->id, sizeof device->id, "%s%c", gap ? "-" : "", tolower(*at));
        gap = !isalnum(*at) && device->id[strlen(HONE_REPLAY_BACKEND ":")];
    }
}

enum hone_status hone_replay_parse(struct hone_operation *op, struct hone_error *err)
{
    const cJSON *json = hone_json_get(op->document, "recording");
    HONE_TRY(hone_json_check(json, fields, HONE_COUNT(fields), err));
    if (!op->subset.rows)
        return hone_fail(err, HONE_INVALID, "it needs the operation's 'configs'");
    if (!hone_is_hash(hone_json_text(json, "blob", "")))
        return hone_fail(err, HONE_INVALID, "'blob' must be 32 lower-case hex digits");
    struct hone_replay *replay = op->replay = hone_region_alloc(&op->region, 1, sizeof *replay);
    if (!replay)
        return hone_no_memory(err);
    *replay = (struct hone_replay){ .device = { .backend = HONE_REPLAY_BACKEND, .vendor = "recorded", .type = "gpu" },
                                    .results = hone_json_text(json, "blob", "") };
    name_device(&replay->device, hone_json_text(json, "device", ""));
    snprintf(replay->device.fingerprint, sizeof replay->device.fingerprint, "recording %s",
             hone_json_hash(op->document).text);
    op->backend = HONE_REPLAY_BACKEND;
    return HONE_OK;
}

bool hone_device_is_replayed(const struct hone_device_info *device)
{
    return strcmp(device->backend, HONE_REPLAY_BACKEND) == 0;
}
