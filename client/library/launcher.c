/* Opening a launcher, and choosing the answer for a run. */
#include "client/library/launcher.h"

#include "client/library/host.h"
#include "core/alignment.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* Describes the device under the id that hone would give it. A sub-device takes the answers of the whole. */
static enum hone_status identify(struct hone_launcher *launcher, struct hone_error *err)
{
    cl_device_id whole = launcher->device, parent = NULL, listed = NULL;
    while (clGetDeviceInfo(whole, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent, NULL) == CL_SUCCESS && parent)
        whole = parent;
    for (unsigned index = 0; listed != whole; index++) {
        struct hone_label id = { "" };
        hone_append(id.text, sizeof id.text, "opencl:%u", index);
        if (hone_opencl_find(id.text, &listed, &launcher->info, err) != HONE_OK)
            return hone_fail(err, HONE_DEVICE, "no OpenCL platform lists the queue's device");
    }
    HONE_TRY(hone_opencl_check_usable(whole, &launcher->info, err));
    launcher->model = hone_model_spell(&launcher->info);
    launcher->id_hash = XXH3_64bits(launcher->info.id, strlen(launcher->info.id));
    return HONE_OK;
}

static enum hone_status attach(struct hone_launcher *launcher, cl_command_queue queue, struct hone_error *err)
{
    cl_command_queue_properties properties = 0;
    cl_int code = clRetainCommandQueue(queue);
    pthread_mutex_init(&launcher->lock, NULL);
    if (code != CL_SUCCESS)
        return hone_fail(err, HONE_INVALID, "cannot use the queue: %s", hone_opencl_error(code).text);
    launcher->queue = queue;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &launcher->context, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &launcher->device, NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    launcher->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    return identify(launcher, err);
}

struct hone_launcher *hone_launcher_open(cl_command_queue queue, struct hone_fault *fault)
{
    struct hone_error err;
    struct hone_launcher *launcher = calloc(1, sizeof *launcher);
    if (hone_report(launcher ? attach(launcher, queue, &err) : hone_no_memory(&err), &err, fault))
        return launcher;
    hone_launcher_close(launcher);
    return NULL;
}

void hone_launcher_close(struct hone_launcher *launcher)
{
    if (!launcher)
        return;
    for (size_t i = 0; i < launcher->build_count; i++)
        hone_build_free(launcher->builds[i]);
    for (size_t i = 0; i < HONE_COUNT(launcher->workspace); i++)
        if (launcher->workspace[i].memory)
            clReleaseMemObject(launcher->workspace[i].memory);
    if (launcher->queue)
        clReleaseCommandQueue(launcher->queue);
    pthread_mutex_destroy(&launcher->lock);
    free(launcher);
}

struct run {
    struct hone_launcher *launcher;
    const struct hone_query *query;
    const int64_t *sizes;
    const struct hone_buffer *buffers;
    size_t buffer_count;
    struct hone_found found;
    struct hone_memories memories;
};

static enum hone_status check_device(const struct hone_launcher *launcher, const struct hone_entry *entry,
                                     struct hone_error *err)
{
    const struct hone_answer *answer = &entry->answer;
    if (!answer->source)
        return hone_fail(err, HONE_UNSUPPORTED, "%s on %s is not an OpenCL kernel", answer->operation, answer->device);
    if (strcmp(entry->model, launcher->model.text) != 0)
        return hone_fail(err, HONE_INVALID,
                         "the answer is for %s (%s), but the queue's device is %s; `hone devices` has the ids",
                         answer->device, entry->model, launcher->model.text);
    return HONE_OK;
}

/* Replaces the run's answer with the one for buffers of which `unaligned` are not aligned. */
static bool choose(struct run *run, const char *unaligned, struct hone_fault *fault)
{
    struct hone_error err;
    const struct hone_launcher *launcher = run->launcher;
    struct hone_circumstances circumstances = {
        launcher->info.id, unaligned,
        unaligned ? XXH3_64bits_withSeed(unaligned, strlen(unaligned), launcher->id_hash) : launcher->id_hash
    };
    if (run->found.entry)
        hone_unhold(run->found.entry);
    run->found = hone_query_find(run->query, &circumstances, run->sizes, fault);
    const struct hone_entry *entry = run->found.entry;
    return entry && hone_report(check_device(launcher, entry, &err), &err, fault) &&
           hone_report(
               hone_memories_pair(launcher, &entry->answer, run->buffers, run->buffer_count, &run->memories, &err),
               &err, fault);
}

/* The aligned answer says what counts as aligned. */
static bool choose_for_buffers(struct run *run, struct hone_fault *fault)
{
    struct hone_unaligned names;
    names.text[0] = '\0';
    if (!choose(run, NULL, fault))
        return false;
    const struct hone_entry *entry = run->found.entry;
    for (size_t i = 0; i < entry->answer.argument_count; i++)
        if (run->memories.addresses[i] && run->memories.addresses[i] % entry->divisibility != 0)
            hone_append(names.text, sizeof names.text, "%s%s", names.text[0] ? "," : "",
                        entry->answer.arguments[i].name);
    return !names.text[0] || choose(run, names.text, fault);
}

bool hone_enqueue(struct hone_launcher *launcher, const struct hone_query *query, const int64_t *sizes,
                  const struct hone_buffer *buffers, size_t buffer_count, cl_event *done, struct hone_fault *fault)
{
    struct hone_error err;
    struct run run = { launcher, query, sizes, buffers, buffer_count, .found = { 0 } };
    if (done)
        *done = NULL;
    if (!launcher)
        return hone_report(hone_fail(&err, HONE_INVALID, "the launcher is NULL"), &err, fault);
    bool queued = choose_for_buffers(&run, fault);
    if (queued) {
        hone_query_count(query, run.found);
        pthread_mutex_lock(&launcher->lock);
        queued = hone_report(hone_launcher_run(launcher, run.found.entry, &run.memories, done, &err), &err, fault);
        pthread_mutex_unlock(&launcher->lock);
    }
    hone_memories_clear(&run.memories);
    if (run.found.entry)
        hone_unhold(run.found.entry);
    return queued;
}
