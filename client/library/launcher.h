/* client/library/launcher.h: what a struct hone_launcher holds, and the steps of a run. */
#ifndef HONE_CLIENT_LIBRARY_LAUNCHER_H
#define HONE_CLIENT_LIBRARY_LAUNCHER_H

#include "backends/opencl/driver.h"
#include "client/library/query.h"

#include <pthread.h>

#define HONE_KEPT_BUILDS 256

/* A program, and a kernel for each launch of the answers that have its specialisation key. */
struct hone_build {
    struct hone_hash specialisation, source;
    cl_program program;
    cl_kernel kernels[HONE_MAX_LAUNCHES];
};

struct hone_launcher {
    cl_command_queue queue;
    cl_context context;
    cl_device_id device;
    struct hone_device_info info;
    uint64_t id_hash;
    struct hone_model model;
    bool out_of_order;

    pthread_mutex_t lock; /* for a whole run: kernels hold their arguments, and runs share the workspace */
    struct hone_build *builds[HONE_KEPT_BUILDS];
    size_t build_count;
    struct {
        cl_mem memory;
        size_t bytes;
    } workspace[HONE_MAX_ARGS];
};

/* The entry's build, made now if need be, and valid until the next call. NULL on failure. */
const struct hone_build *hone_launcher_build(struct hone_launcher *launcher, const struct hone_entry *entry,
                                             struct hone_error *err);
void hone_build_free(struct hone_build *build);

/* An answer's buffers, by position among its arguments. Zeroed, it is empty. */
struct hone_memories {
    cl_mem items[HONE_MAX_ARGS];
    uintptr_t addresses[HONE_MAX_ARGS]; /* 0 where the driver placed it */
    uint64_t views;                     /* a bit for each item that is a sub-buffer of ours */
};

/* Pairs the program's buffers with the inputs and outputs, and checks that each can serve. */
enum hone_status hone_memories_pair(const struct hone_launcher *launcher, const struct hone_answer *answer,
                                    const struct hone_buffer *buffers, size_t count, struct hone_memories *memories,
                                    struct hone_error *err);
enum hone_status hone_memories_add_workspace(struct hone_launcher *launcher, const struct hone_answer *answer,
                                             struct hone_memories *memories, struct hone_error *err);
void hone_memories_clear(struct hone_memories *memories);

/* Under the launcher's lock: builds what is missing, adds the workspace to paired `memories`, and enqueues. */
enum hone_status hone_launcher_run(struct hone_launcher *launcher, const struct hone_entry *entry,
                                   struct hone_memories *memories, cl_event *done, struct hone_error *err);

#endif
