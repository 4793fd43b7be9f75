#include "daemon/twins.h"

#include "daemon/devices.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static bool is_twin(const struct hone_device_info *a, const struct hone_device_info *b)
{
    return strcmp(a->id, b->id) != 0 && strcmp(a->backend, b->backend) == 0 && strcmp(a->vendor, b->vendor) == 0 &&
           strcmp(a->name, b->name) == 0 && a->compute_units == b->compute_units &&
           strcmp(a->fingerprint, b->fingerprint) == 0;
}

static void add(struct hone_twins *twins, const struct hone_device_info *device)
{
    snprintf(twins->devices[twins->count++].id, sizeof twins->devices->id, "%s", device->id);
}

void hone_twins_find(struct hone_twins *twins, const struct hone_daemon *daemon, const struct hone_device_info *device,
                     size_t most)
{
    struct hone_error ignored; /* A job can do without help. */
    const cJSON *item;
    *twins = (struct hone_twins){ 0 };
    add(twins, device);
    if (sched_getaffinity(0, sizeof twins->cores, &twins->cores) != 0)
        return;
    if (strcmp(device->type, "cpu") == 0)
        most = MIN(most, (size_t)(CPU_COUNT(&twins->cores) / MAX(device->compute_units, 1)));
    cJSON *listing = most > 1 ? hone_devices_list(daemon->devices, &ignored) : NULL;
    cJSON_ArrayForEach (item, hone_json_get(listing, "devices")) {
        struct hone_device_info other;
        hone_device_from_json(item, &other);
        if (twins->count < MIN(most, HONE_MAX_TWINS) && is_twin(device, &other))
            add(twins, &other);
    }
    cJSON_Delete(listing);
}

void hone_twins_confine(const struct hone_twins *twins, size_t index)
{
    size_t total = (size_t)CPU_COUNT(&twins->cores), seen = 0;
    cpu_set_t part;
    if (twins->count < 2 || total < twins->count)
        return;
    CPU_ZERO(&part);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &twins->cores) && seen++ * twins->count / total == index)
            CPU_SET(core, &part);
    sched_setaffinity(0, sizeof part, &part);
}

void hone_twins_release(const struct hone_twins *twins)
{
    if (twins->count > 1)
        sched_setaffinity(0, sizeof twins->cores, &twins->cores);
}
