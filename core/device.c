#include "core/device.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MEMBER(name) #name, offsetof(struct hone_device_info, name), sizeof(((struct hone_device_info *)NULL)->name)

static const struct member {
    const char *name;
    size_t offset, size;
} texts[] = { { MEMBER(id) },   { MEMBER(backend) }, { MEMBER(vendor) },
              { MEMBER(name) }, { MEMBER(type) },    { MEMBER(fingerprint) } },
  numbers[] = { { MEMBER(compute_units) },  { MEMBER(max_work_group_size) },
                { MEMBER(local_mem_size) }, { MEMBER(vector_width) },
                { MEMBER(memory_size) },    { MEMBER(max_buffer_size) },
                { MEMBER(l1_size) },        { MEMBER(l0a_size) },
                { MEMBER(l0b_size) },       { MEMBER(l0c_size) },
                { MEMBER(ub_size) },        { MEMBER(nvidia_capability) } };

cJSON *hone_device_to_json(const struct hone_device_info *device)
{
    cJSON *json = cJSON_CreateObject();
    const char *base = (const char *)device;
    for (size_t i = 0; i < HONE_COUNT(texts); i++)
        cJSON_AddStringToObject(json, texts[i].name, base + texts[i].offset);
    for (size_t i = 0; i < HONE_COUNT(numbers); i++)
        cJSON_AddNumberToObject(json, numbers[i].name, (double)*(const int64_t *)(base + numbers[i].offset));
    cJSON_AddBoolToObject(json, "simulated", device->simulated);
    return json;
}

void hone_device_from_json(const cJSON *json, struct hone_device_info *device)
{
    char *base = (char *)device;
    *device = (struct hone_device_info){ .simulated = hone_json_flag(json, "simulated") };
    for (size_t i = 0; i < HONE_COUNT(texts); i++)
        snprintf(base + texts[i].offset, texts[i].size, "%s", hone_json_text(json, texts[i].name, ""));
    for (size_t i = 0; i < HONE_COUNT(numbers); i++) {
        const cJSON *number = hone_json_get(json, numbers[i].name);
        *(int64_t *)(base + numbers[i].offset) = hone_json_is_integer(number) ? (int64_t)number->valuedouble : 0;
    }
}

static char own_pinning[] = "POCL_AFFINITY=1";

void hone_driver_pin_threads(void)
{
    cpu_set_t allowed;
    if (!getenv("POCL_AFFINITY") && sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
        CPU_COUNT(&allowed) == sysconf(_SC_NPROCESSORS_CONF))
        putenv(own_pinning);
}

static bool is_driver_setting(const char *entry)
{
    static const char *const harmless[] = { "POCL_CACHE_DIR=", "POCL_KERNEL_CACHE=", "POCL_DEBUG=", "POCL_VERBOSE=" };
    for (size_t i = 0; i < HONE_COUNT(harmless); i++)
        if (strncmp(entry, harmless[i], strlen(harmless[i])) == 0)
            return false;
    return entry != own_pinning && strncmp(entry, "POCL_", strlen("POCL_")) == 0;
}

struct hone_driver_settings hone_driver_settings(void)
{
    struct hone_driver_settings settings = { "" };
    const char *found[64];
    size_t count = 0;
    for (char **entry = environ; *entry && count < HONE_COUNT(found); entry++)
        if (is_driver_setting(*entry))
            found[count++] = *entry;
    qsort(found, count, sizeof found[0], hone_text_order);
    for (size_t i = 0; i < count; i++)
        hone_append(settings.text, sizeof settings.text, "%s%s", i ? " " : "", found[i]);
    return settings;
}
