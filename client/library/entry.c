#include "client/library/entry.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define PIECE_BYTES 1024

/* A run of an entry's memory, handed out from the front. */
struct hone_piece {
    struct hone_piece *earlier;
    size_t used, size;
    _Alignas(8) char data[];
};

void *hone_entry_room(struct hone_entry *entry, size_t count, size_t size)
{
    size_t bytes = roundup(count * size, 8);
    struct hone_piece *piece = entry->pieces;
    if (!piece || piece->size - piece->used < bytes) {
        size_t room = MAX(bytes, PIECE_BYTES);
        piece = calloc(1, sizeof *piece + room);
        entry->incomplete |= !piece;
        if (!piece)
            return NULL;
        *piece = (struct hone_piece){ .earlier = entry->pieces, .size = room };
        entry->pieces = piece;
        entry->bytes += sizeof *piece + room;
    }
    piece->used += bytes;
    return piece->data + piece->used - bytes;
}

const char *hone_entry_text(struct hone_entry *entry, const char *text)
{
    char *copy = hone_entry_room(entry, strlen(text) + 1, 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : "";
}

void hone_entry_free(struct hone_entry *entry)
{
    for (struct hone_piece *piece; (piece = entry->pieces); free(piece))
        entry->pieces = piece->earlier;
    hone_source_release(entry->source);
    free(entry);
}

struct hone_model hone_model_spell(const struct hone_device_info *device)
{
    struct hone_model model;
    snprintf(model.text, sizeof model.text, "%s by %s, with %" PRId64 " compute units", device->name, device->vendor,
             device->compute_units);
    return model;
}

static const char *printed(struct hone_entry *entry, const cJSON *json)
{
    char *text = json ? hone_json_print(json, NULL) : NULL;
    const char *kept = hone_entry_text(entry, text ? text : "null");
    entry->incomplete |= json && !text;
    cJSON_free(text);
    return kept;
}

static void read_config(struct hone_entry *entry, const cJSON *config)
{
    const cJSON *item;
    struct hone_setting *settings = hone_entry_room(entry, (size_t)cJSON_GetArraySize(config), sizeof *settings);
    entry->answer.settings = settings;
    entry->answer.config_json = printed(entry, config);
    if (!settings)
        return;
    cJSON_ArrayForEach (item, config)
        settings[entry->answer.setting_count++] = (struct hone_setting){
            .name = hone_entry_text(entry, item->string),
            .text = cJSON_IsString(item) ? hone_entry_text(entry, item->valuestring) : printed(entry, item),
            .number = cJSON_IsBool(item) ? cJSON_IsTrue(item) : cJSON_GetNumberValue(item),
        };
}

static void note_miss(struct hone_entry *entry, const cJSON *request)
{
    const char *text = printed(entry, request);
    struct hone_board_key *key = hone_entry_room(entry, 1, sizeof *key);
    if (key)
        *key = hone_board_key(text, strlen(text));
    entry->miss = key;
}

static void read_answer(struct hone_entry *entry, const cJSON *reply)
{
    static const char *const matches[] = {
        [HONE_ANSWER_EXACT] = "exact", [HONE_ANSWER_BUCKET] = "bucket", [HONE_ANSWER_NEAREST] = "nearest"
    };
    int match = hone_name_index(hone_json_text(reply, "match", ""), matches, HONE_COUNT(matches));
    const char *key = hone_json_text(reply, "tiling_key", NULL);
    entry->answer = (struct hone_answer){
        .match = match < 0 ? HONE_ANSWER_DEFAULT : (enum hone_answer_match)match,
        .stale = hone_json_flag(reply, "stale"),
        .has_tiling_key = key != NULL,
        .tiling_key = key ? strtoull(key, NULL, 16) : 0,
        .distance = hone_json_number(reply, "distance", 0),
        .time_ns = hone_json_number(reply, "time_ns", 0),
        .device = hone_entry_text(entry, hone_json_text(reply, "device", "")),
        .operation = hone_entry_text(entry, hone_json_text(reply, "operation", "")),
        .json = printed(entry, reply),
    };
    read_config(entry, hone_json_get(reply, "config"));
}

static enum hone_status fill(struct hone_entry *entry, const cJSON *request, cJSON *reply, struct hone_error *err)
{
    struct hone_device_info device;
    hone_device_from_json(hone_json_get(reply, "device_info"), &device);
    entry->model = hone_entry_text(entry, hone_model_spell(&device).text);
    cJSON_DeleteItemFromObjectCaseSensitive(reply, "device_info");

    cJSON *plan = cJSON_DetachItemFromObjectCaseSensitive(reply, "plan");
    read_answer(entry, reply);
    if (entry->answer.match != HONE_ANSWER_EXACT)
        note_miss(entry, request);
    enum hone_status status = hone_entry_read_plan(entry, plan, err);
    cJSON_Delete(plan);
    return entry->incomplete ? hone_no_memory(err) : status;
}

struct hone_entry *hone_entry_new(const cJSON *request, cJSON *reply, struct hone_error *err)
{
    struct hone_entry *entry = aligned_alloc(_Alignof(struct hone_entry), sizeof *entry);
    if (!entry) {
        (void)hone_no_memory(err);
        return NULL;
    }
    *entry = (struct hone_entry){ .bytes = sizeof *entry, .references = 1 };
    if (fill(entry, request, reply, err) == HONE_OK)
        return entry;
    hone_entry_free(entry);
    return NULL;
}

const struct hone_setting *hone_answer_setting(const struct hone_answer *answer, const char *name)
{
    for (size_t i = 0; answer && name && i < answer->setting_count; i++)
        if (strcmp(answer->settings[i].name, name) == 0)
            return &answer->settings[i];
    return NULL;
}
