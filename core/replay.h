/* core/replay.h: an operation whose trials are served from a recording. docs/replay.md describes its document.
 *
 * Its "recording" is no part of its identity, so recordings of one kernel are one operation. What tells them apart is
 * the device that each stands for. */
#ifndef HONE_CORE_REPLAY_H
#define HONE_CORE_REPLAY_H

#include "core/device.h"
#include "core/operation.h"
#include "core/trial.h"

#define HONE_REPLAY_BACKEND "replay"

struct hone_replay {
    struct hone_device_info device; /* whose fingerprint names the whole recording */
    const char *results;            /* a blob with a result for each row of the operation's subset */
};

/* A result is a little-endian double: a time in ns, or else minus the status of the failure. */
static inline double hone_replay_failure(enum hone_trial_status status)
{
    return -(double)status;
}

/* Reads the document's "recording" into op->replay. */
enum hone_status hone_replay_parse(struct hone_operation *op, struct hone_error *err);

bool hone_device_is_replayed(const struct hone_device_info *device);

#endif
