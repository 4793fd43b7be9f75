/* backends/stage.h: a problem's data on a device, and configs made ready to run on it.
 * A function that returns false has failed the instance's outcome. */
#ifndef HONE_BACKENDS_STAGE_H
#define HONE_BACKENDS_STAGE_H

#include "backends/arena.h"
#include "backends/dataset.h"
#include "core/cache_mode.h"

#define HONE_CHUNK_BYTES ((size_t)512 << 10) /* small enough to be compared while it is in the cache */

struct hone_stage {
    struct hone_device *device;
    struct hone_arena arena;
    struct hone_dataset data;
    struct hone_cache_mode cache;
    bool holds_timed_inputs; /* the device's read-only data is that of HONE_SET_RANDOM */
    _Alignas(16) unsigned char chunk[HONE_CHUNK_BYTES];
};

/* Set the first three members and zero the rest. */
struct hone_instance {
    const struct hone_binding *config;
    bool is_reference; /* run the operation's reference kernel instead of its own */
    struct hone_outcome *outcome;

    struct hone_plan plan;
    int partners[HONE_MAX_ARGS];                /* as from hone_args_pair() */
    size_t slots[HONE_MAX_ARGS];                /* by storage, for workspaces; else 0 */
    struct hone_memory *buffers[HONE_MAX_ARGS]; /* by argument */
    void *fills[HONE_MAX_ARGS];                 /* by argument, for workspaces that have one */
    struct hone_program *program;
};

/* Makes room for the inputs and outputs of a new problem. */
enum hone_status hone_stage_load(struct hone_stage *stage, const struct hone_binding *lead, struct hone_error *err);

/* Builds each instance whose outcome has not failed, or fails it. Instances that exist together are prepared together,
 * and share their workspace. Release each, whatever its outcome. */
void hone_stage_prepare(struct hone_stage *stage, struct hone_instance *instances, size_t count);
void hone_stage_release(struct hone_stage *stage, struct hone_instance *instance);

/* These write every byte that a run can see, guards included; where a sample is checked, only the guards, the sample
 * and the start of a workspace. */
bool hone_stage_upload_shared(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set);
bool hone_stage_upload_workspace(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set);

/* Uploads everything afresh, runs once, and checks that only outputs and workspaces changed. */
bool hone_stage_run_guarded(struct hone_stage *stage, struct hone_instance *instance, enum hone_input_set set,
                            double *ns);

/* Restores only what a run both reads and writes, from HONE_SET_RANDOM, empties the caches in cold mode, and runs once.
 */
bool hone_stage_run_again(struct hone_stage *stage, struct hone_instance *instance, double *ns);

/* `offset` counts from the start of the slot's first guard. */
bool hone_stage_read(struct hone_stage *stage, struct hone_instance *instance, size_t slot, size_t offset, void *data,
                     size_t bytes);

#endif
