#include "daemon/devices.h"

#include "answers/listing.h"
#include "daemon/worker.h"

#include <pthread.h>
#include <stdlib.h>

#define LISTING_SECONDS 60
#define DEFAULT_BACKEND "opencl"

struct hone_devices {
    const struct hone_daemon *daemon;
    pthread_mutex_t lock;
    pthread_mutex_t keeping; /* held while the store is written, since the event loop takes `lock` */
    cJSON *listing;          /* a worker's last reply, or NULL */
};

struct hone_devices *hone_devices_new(const struct hone_daemon *daemon)
{
    struct hone_devices *devices = calloc(1, sizeof *devices);
    if (devices) {
        devices->daemon = daemon;
        pthread_mutex_init(&devices->lock, NULL);
        pthread_mutex_init(&devices->keeping, NULL);
    }
    return devices;
}

void hone_devices_free(struct hone_devices *devices)
{
    if (!devices)
        return;
    pthread_mutex_destroy(&devices->lock);
    pthread_mutex_destroy(&devices->keeping);
    cJSON_Delete(devices->listing);
    free(devices);
}

/* A store that cannot be written can still answer, so a failure is only logged. */
static void keep_listing(struct hone_devices *devices)
{
    struct hone_error err;
    pthread_mutex_lock(&devices->keeping);
    pthread_mutex_lock(&devices->lock);
    cJSON *listing = cJSON_Duplicate(devices->listing, true);
    pthread_mutex_unlock(&devices->lock);
    if (hone_store_set_listing(devices->daemon->store, listing, &err) != HONE_OK)
        hone_log("cannot keep the list of devices: %s", err.message);
    pthread_mutex_unlock(&devices->keeping);
    cJSON_Delete(listing);
}

/* The devices of one back end, or with NULL of all, for the caller to delete. On failure, returns NULL. */
static cJSON *ask_worker(const struct hone_devices *devices, const char *backend, struct hone_error *err)
{
    struct hone_limits limits = { { LISTING_SECONDS, LISTING_SECONDS, LISTING_SECONDS }, 0, -1 };
    struct hone_worker worker;
    struct hone_call call;
    unsigned kills = 0;
    do {
        if (hone_worker_start(&worker, devices->daemon, -1, err) != HONE_OK)
            return NULL;
        cJSON *request = hone_worker_request("devices");
        if (backend)
            cJSON_AddStringToObject(request, "backend", backend);
        hone_worker_call(&worker, request, &limits, &call);
    } while (hone_call_is_forgiven(&call, &kills));
    hone_worker_stop(&worker);
    if (!call.result)
        hone_error_set(err, HONE_DEVICE, "cannot list the devices; check the OpenCL drivers with `clinfo`: %s",
                       call.error.message);
    return call.result;
}

static enum hone_status refresh(struct hone_devices *devices, struct hone_error *err)
{
    cJSON *listing = ask_worker(devices, NULL, err);
    if (!listing)
        return hone_failure(err);
    pthread_mutex_lock(&devices->lock);
    cJSON_Delete(devices->listing);
    devices->listing = listing;
    pthread_mutex_unlock(&devices->lock);
    keep_listing(devices);
    return HONE_OK;
}

static enum hone_status look_up(struct hone_devices *devices, const char *id, struct hone_device_info *device,
                                struct hone_error *err)
{
    pthread_mutex_lock(&devices->lock);
    enum hone_status status = hone_listing_find(devices->listing, id, device, err);
    pthread_mutex_unlock(&devices->lock);
    return status;
}

bool hone_devices_settled(struct hone_devices *devices, const char *id)
{
    pthread_mutex_lock(&devices->lock);
    const cJSON *found = hone_listing_match(devices->listing, id);
    bool settled = found && !hone_json_flag(found, "editable");
    pthread_mutex_unlock(&devices->lock);
    return settled;
}

/* Whether a listed device is still as it was. Asking only its own back end spares the loading of OpenCL's drivers. */
static bool is_unchanged(struct hone_devices *devices, const char *id)
{
    struct hone_device_info known;
    struct hone_error ignored;
    if (look_up(devices, id, &known, &ignored) != HONE_OK)
        return false;
    cJSON *listing = ask_worker(devices, known.backend, &ignored);
    pthread_mutex_lock(&devices->lock);
    bool same = cJSON_Compare(hone_listing_match(listing, id), hone_listing_match(devices->listing, id), true);
    pthread_mutex_unlock(&devices->lock);
    cJSON_Delete(listing);
    return same;
}

enum hone_status hone_devices_find(struct hone_devices *devices, const char *id, struct hone_device_info *device,
                                   struct hone_error *err)
{
    if (!hone_devices_settled(devices, id) && !is_unchanged(devices, id))
        HONE_TRY(refresh(devices, err));
    return look_up(devices, id, device, err);
}

static enum hone_status find_for_catalog(void *devices, const char *id, struct hone_device_info *device,
                                         struct hone_error *err)
{
    return hone_devices_find(devices, id, device, err);
}

struct hone_catalog hone_devices_catalog(struct hone_devices *devices)
{
    return (struct hone_catalog){ devices->daemon->store, find_for_catalog, devices };
}

cJSON *hone_devices_list(struct hone_devices *devices, struct hone_error *err)
{
    if (refresh(devices, err) != HONE_OK)
        return NULL;
    pthread_mutex_lock(&devices->lock);
    const cJSON *usual = hone_listing_match(devices->listing, DEFAULT_BACKEND);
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
    cJSON *known = hone_listing_match(devices->listing, device->id);
    bool settled = known && !hone_json_flag(known, "editable");
    if (settled)
        cJSON_ReplaceItemViaPointer(hone_json_get(devices->listing, "devices"), known, hone_device_to_json(device));
    pthread_mutex_unlock(&devices->lock);
    if (settled)
        keep_listing(devices);
}
