/* backends/command/command.h: tunes whatever can be built and run from a command line on this host. */
#ifndef HONE_BACKENDS_COMMAND_COMMAND_H
#define HONE_BACKENDS_COMMAND_COMMAND_H

#include "backends/backend.h"

extern const struct hone_backend hone_command_backend;

/* Describes this host as the device command:0. */
void hone_command_host(struct hone_device_info *info);

#endif
