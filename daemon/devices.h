/* daemon/devices.h: the devices that a worker has listed. Thread-safe. The first use blocks while a worker looks, and
 * so does any use that finds nothing, in case a driver has been installed since, or that finds an editable device. */
#ifndef HONE_DAEMON_DEVICES_H
#define HONE_DAEMON_DEVICES_H

#include "daemon/daemon.h"

struct hone_devices *hone_devices_new(const struct hone_daemon *daemon);
void hone_devices_free(struct hone_devices *devices); /* Accepts NULL. */

/* Looks afresh, and gives the result of the `devices` method. */
cJSON *hone_devices_list(struct hone_devices *devices, struct hone_error *err);

/* `id` is a device, or a back end for its default: its first GPU, else its first device. */
enum hone_status hone_devices_find(struct hone_devices *devices, const char *id, struct hone_device_info *device,
                                   struct hone_error *err);

/* Of these devices and the daemon's store, which must be open. */
struct hone_catalog hone_devices_catalog(struct hone_devices *devices);

/* Whether the device is listed, and not from a user's file that may have been edited since. */
bool hone_devices_settled(struct hone_devices *devices, const char *id);

/* Takes note of a device as a worker has just found it, since its driver can change while the daemon runs. */
void hone_devices_update(struct hone_devices *devices, const struct hone_device_info *device);

#endif
