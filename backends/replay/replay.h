/* backends/replay/replay.h: serves the times and failures of a recording. */
#ifndef HONE_BACKENDS_REPLAY_REPLAY_H
#define HONE_BACKENDS_REPLAY_REPLAY_H

#include "backends/backend.h"

extern const struct hone_backend hone_replay_backend;

#endif
