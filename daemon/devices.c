#include "daemon/devices.h"

#include "daemon/worker.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define LISTING_SECONDS 60
#define DEFAULT_BACKEND "opencl"

struct hone_devices {
    const struct hone_daemon *daemon;
    pthread_mutex_t lock;
    cJSON *listing; /* a worker's last reply, or NULL */
};

struct hone_devices *hone_devices_new(const struct hone_daemon *daemon)
{
    struct hone_devices *devices = calloc(1, sizeof *devices);
    if (devices) {
        devices->daemon = daemon;
        pthread_mutex_init(&devices->lock, NULL);
    }
    return devices;
}

void hone_devices_free(struct hone_devices *devices)
{
    if (!devices)
        return;
    pthread_mutex_destroy(&devices->lock);
    cJSON_Delete(devices->listing);
    free(devices);
}

static enum hone_status refresh(struct hone_devices *devices, struct hone_error *err)
{
    struct hone_limits limits = { { LISTING_SECONDS, LISTING_SECONDS, LISTING_SECONDS }, 0, -1 };
    struct hone_worker worker;
    struct hone_call call;
    HONE_TRY(hone_worker_start(&worker, devices->daemon, -1, err));
    hone_worker_call(&worker, hone_worker_request("devices"), &limits, &call);
    hone_worker_stop(&worker);
    if (!call.result)
        return hone_fail(err, HONE_DEVICE, "cannot list the devices; check the OpenCL drivers with `clinfo`: %s",
                         call.error.message);
    pthread_mutex_lock(&devices->lock);
    cJSON_Delete(devices->listing);
    devices->listing = call.result;
    pthread_mutex_unlock(&devices->lock);
    return HONE_OK;
}

static cJSON *match(const cJSON *listing, const char *id)
{
    cJSON *device, *first = NULL;
    cJSON_ArrayForEach (device, hone_json_get(listing, "devices")) {
        bool of_backend = strcasecmp(hone_json_text(device, "backend", ""), id) == 0;
        if (strcasecmp(hone_json_text(device, "id", ""), id) == 0 ||
            (of_backend && strcmp(hone_json_text(device, "type", ""), "gpu") == 0))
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
        if (cJSON_IsString(item) && strlen(item->string) == strcspn(id, ":") &&
            strncasecmp(id, item->string, strlen(item->string)) == 0)
            return match(listing, item->string) /* The back end works, and a user's file is at fault. */
                       ? hone_fail(err, HONE_INVALID, "'%s' is not among the usable devices; %s", id, item->valuestring)
                       : hone_fail(err, HONE_DEVICE, "%s", item->valuestring);
    cJSON_ArrayForEach (item, hone_json_get(listing, "devices"))
        if (count < HONE_COUNT(ids))
            ids[count++] = hone_json_text(item, "id", "");
    return hone_fail(err, HONE_NOT_FOUND, "unknown device '%s'; %s; `hone devices` describes them", id,
                     hone_suggest(id, ids, count).text);
}

static enum hone_status look_up(struct hone_devices *devices, const char *id, struct hone_device_info *device,
                                struct hone_error *err)
{
    pthread_mutex_lock(&devices->lock);
    const cJSON *found = match(devices->listing, id);
    hone_device_from_json(found, device);
    enum hone_status status = found ? HONE_OK : explain_absence(devices->listing, id, err);
    pthread_mutex_unlock(&devices->lock);
    return status;
}

/* A device that a user's file describes may have been edited since it was listed. */
static bool is_settled(struct hone_devices *devices, const char *id)
{
    pthread_mutex_lock(&devices->lock);
    const cJSON *found = match(devices->listing, id);
    bool settled = found && !hone_json_flag(found, "editable");
    pthread_mutex_unlock(&devices->lock);
    return settled;
}

enum hone_status hone_devices_find(struct hone_devices *devices, const char *id, struct hone_device_info *device,
                                   struct hone_error *err)
{
    if (!is_settled(devices, id))
        HONE_TRY(refresh(devices, err));
    return look_up(devices, id, device, err);
}

cJSON *hone_devices_list(struct hone_devices *devices, struct hone_error *err)
{
    if (refresh(devices, err) != HONE_OK)
        return NULL;
    pthread_mutex_lock(&devices->lock);
    const cJSON *usual = match(devices->listing, DEFAULT_BACKEND);
    cJSON *result = cJSON_Duplicate(devices->listing, true);
    hone_json_put(result, "default", usual ? cJSON_Duplicate(hone_json_get(usual, "id"), true) : cJSON_CreateNull());
    pthread_mutex_unlock(&devices->lock);
    if (!result)
        (void)hone_no_memory(err);
    return result;
}

void hone_devices_update(struct hone_devices *devices, const struct hone_device_info *device)
{
    pthread_mutex_lock(&devices->lock);
    cJSON *known = match(devices->listing, device->id);
    if (known && !hone_json_flag(known, "editable"))
        cJSON_ReplaceItemViaPointer(hone_json_get(devices->listing, "devices"), known, hone_device_to_json(device));
    pthread_mutex_unlock(&devices->lock);
}
