#include "backends/backend.h"

#include "backends/command/command.h"
#include "backends/opencl/opencl.h"
#include "backends/replay/replay.h"
#include "backends/sim/sim.h"

#include <string.h>

const struct hone_backend *const hone_backends[] = { &hone_opencl_backend, &hone_sim_backend, &hone_command_backend,
                                                     &hone_replay_backend };
const size_t hone_backend_count = HONE_COUNT(hone_backends);

const struct hone_backend *hone_backend_of(const char *id, struct hone_error *err)
{
    size_t length = strcspn(id, ":");
    char known[128] = "";
    for (size_t i = 0; i < hone_backend_count; i++) {
        const char *name = hone_backends[i]->name;
        if (strlen(name) == length && strncmp(id, name, length) == 0)
            return hone_backends[i];
        hone_append_item(known, sizeof known, name);
    }
    hone_error_set(err, HONE_INVALID,
                   "unknown device '%s'; the back ends are %s, and `hone devices` lists their devices", id, known);
    return NULL;
}
