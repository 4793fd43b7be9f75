/* A ring's winners: from the plan of docs/emit.md to kernels with their arguments set. */
#include "tools/bench/ring_tensors.h"

#include <stdlib.h>
#include <string.h>

static enum hone_status find_buffer(struct ring *ring, struct winner *winner, const cJSON *plan, const cJSON *arg,
                                    cl_mem *memory, struct hone_error *err)
{
    cl_int code = CL_SUCCESS;
    int storage = (int)hone_json_number(arg, "storage", 0);
    if (hone_json_number(arg, "offset_bytes", 0) != 0 || hone_json_get(arg, "fill_hex"))
        return hone_fail(err, HONE_UNSUPPORTED, "the benchmark cannot run views or buffers that must be filled");
    if (hone_json_get(arg, "role"))
        return ring_share(ring, arg, memory, err);
    double bytes = hone_json_number(cJSON_GetArrayItem(hone_json_get(plan, "storages"), storage), "bytes", 0);
    if (!winner->workspaces[storage])
        winner->workspaces[storage] = clCreateBuffer(ring->rig->context, 0, (size_t)bytes, NULL, &code);
    *memory = winner->workspaces[storage];
    return rig_check(code, "workspace", err);
}

static enum hone_status pass(struct ring *ring, struct winner *winner, const cJSON *plan, const cJSON *arg,
                             cl_uint position, struct hone_error *err)
{
    unsigned char value[HONE_MAX_LANES * 8];
    cl_kernel kernel = winner->launches[winner->launch_count - 1].kernel;
    if (hone_json_get(arg, "storage")) {
        cl_mem memory;
        HONE_TRY(find_buffer(ring, winner, plan, arg, &memory, err));
        return rig_check(clSetKernelArg(kernel, position, sizeof(cl_mem), &memory), "buffer", err);
    }
    const char *hex = hone_json_text(arg, "hex", NULL);
    size_t bytes = (size_t)hone_json_number(arg, "bytes", 0);
    for (size_t i = 0; hex && i < bytes; i++)
        value[i] = (unsigned char)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], '\0' }, NULL, 16);
    return rig_check(clSetKernelArg(kernel, position, bytes, hex ? value : NULL), "value", err);
}

static const cJSON *argument_named(const cJSON *plan, const char *name)
{
    const cJSON *arg, *args = hone_json_get(plan, "args");
    cJSON_ArrayForEach (arg, args)
        if (hone_json_is(arg, "name", name))
            break;
    return arg;
}

static enum hone_status add_launch(struct ring *ring, struct winner *winner, const cJSON *plan, const cJSON *json,
                                   struct hone_error *err)
{
    struct winner_launch *launch = &winner->launches[winner->launch_count];
    const cJSON *item, *global = hone_json_get(json, "global"), *names = hone_json_get(json, "args");
    cl_uint position = 0;
    HONE_TRY(rig_kernel(ring->rig, hone_json_text(plan, "source_text", ""), hone_json_text(plan, "options", ""),
                        hone_json_text(json, "kernel", ""), &launch->kernel, err));
    winner->launch_count++;
    cJSON_ArrayForEach (item, global) {
        const cJSON *local = cJSON_GetArrayItem(hone_json_get(json, "local"), (int)launch->dims);
        launch->local[launch->dims] = local ? (size_t)local->valuedouble : 0;
        launch->global[launch->dims++] = (size_t)item->valuedouble;
    }
    cJSON_ArrayForEach (item, names)
        HONE_TRY_IN(pass(ring, winner, plan, argument_named(plan, item->valuestring), position++, err), err,
                    "argument %s", item->valuestring);
    return HONE_OK;
}

enum hone_status ring_add(struct ring *ring, const cJSON *answer, struct hone_error *err)
{
    const cJSON *launch, *plan = hone_json_get(answer, "plan"), *launches = hone_json_get(plan, "launches");
    if (!launches)
        return hone_fail(err, HONE_INVALID, "no winner: %s", hone_json_text(answer, "message", ""));
    if (ring->winner_count == RING_MAX_WINNERS)
        return hone_fail(err, HONE_UNSUPPORTED, "more than %d winners", RING_MAX_WINNERS);
    struct winner *winner = &ring->winners[ring->winner_count++];
    cJSON_ArrayForEach (launch, launches)
        HONE_TRY(add_launch(ring, winner, plan, launch, err));
    return HONE_OK;
}

enum hone_status ring_launch(const struct ring *ring, size_t winner, struct hone_error *err)
{
    const struct winner_launch *first = ring->winners[winner].launches;
    for (const struct winner_launch *each = first; each < first + ring->winners[winner].launch_count; each++)
        HONE_TRY(rig_check(clEnqueueNDRangeKernel(ring->rig->queue, each->kernel, each->dims, NULL, each->global,
                                                  each->local[0] ? each->local : NULL, 0, NULL, NULL),
                           "launch", err));
    return HONE_OK;
}

void ring_empty(struct ring *ring)
{
    for (struct winner *winner = ring->winners; winner < ring->winners + ring->winner_count; winner++) {
        for (size_t i = 0; i < winner->launch_count; i++)
            clReleaseKernel(winner->launches[i].kernel);
        for (size_t i = 0; i < HONE_MAX_ARGS; i++)
            if (winner->workspaces[i])
                clReleaseMemObject(winner->workspaces[i]);
    }
    for (struct tensor *tensor = ring->tensors; tensor < ring->tensors + ring->tensor_count; tensor++) {
        if (tensor->memory)
            clReleaseMemObject(tensor->memory);
        free(tensor->host);
    }
    free(ring->expected);
    *ring = (struct ring){ .rig = ring->rig };
}
