/* answers/listing.h: finding a device in a worker's listing, {"devices": […], "absent": {backend: why}}. `id` is a
 * device, or a back end for its default: its first GPU, else its first device. */
#ifndef HONE_ANSWERS_LISTING_H
#define HONE_ANSWERS_LISTING_H

#include "core/device.h"

/* The device's entry, or NULL. */
cJSON *hone_listing_match(const cJSON *listing, const char *id);

/* The error says why the device is absent. */
enum hone_status hone_listing_find(const cJSON *listing, const char *id, struct hone_device_info *device,
                                   struct hone_error *err);

#endif
