/* A ring's tensors: making them, and checking the output. */
#include "tools/bench/ring_tensors.h"

#include "core/random.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define CHUNK 4096
#define SPOILT 3e4F   /* Not NaN, since some peers multiply C by a beta of 0. */
#define ALIGNMENT 128 /* as PoCL's buffers have */

enum direction { FROM_DEVICE, THROUGH_DEVICE };

/* Going through the device's copy leaves the host's rounded as that is. */
static enum hone_status transfer(const struct ring *ring, const struct tensor *tensor, enum direction direction,
                                 struct hone_error *err)
{
    cl_int code;
    double values[CHUNK];
    void *mapped = clEnqueueMapBuffer(ring->rig->queue, tensor->memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                      tensor->count * hone_dtypes[tensor->dtype].size, 0, NULL, NULL, &code);
    HONE_TRY(rig_check(code, tensor->name, err));
    for (size_t first = 0; first < tensor->count; first += CHUNK) {
        size_t count = MIN(CHUNK, tensor->count - first);
        if (direction == THROUGH_DEVICE) {
            hone_dtype_load(HONE_FP32, tensor->host, first, count, values);
            hone_dtype_store(tensor->dtype, mapped, first, count, values);
        }
        hone_dtype_load(tensor->dtype, mapped, first, count, values);
        hone_dtype_store(HONE_FP32, tensor->host, first, count, values);
    }
    clEnqueueUnmapMemObject(ring->rig->queue, tensor->memory, mapped, 0, NULL, NULL);
    return rig_check(clFinish(ring->rig->queue), tensor->name, err);
}

struct tensor *ring_tensor(struct ring *ring, const char *name)
{
    for (size_t i = 0; i < ring->tensor_count; i++)
        if (strcmp(ring->tensors[i].name, name) == 0)
            return &ring->tensors[i];
    return NULL;
}

static enum hone_status add_tensor(struct ring *ring, struct tensor wanted, struct hone_error *err)
{
    cl_int code;
    if (ring->tensor_count == RING_MAX_TENSORS)
        return hone_fail(err, HONE_UNSUPPORTED, "more than %d tensors", RING_MAX_TENSORS);
    struct tensor *tensor = &ring->tensors[ring->tensor_count++];
    uint64_t random = ring->tensor_count;
    *tensor = wanted;
    if (posix_memalign((void **)&tensor->host, ALIGNMENT, tensor->count * sizeof(float)) != 0)
        return hone_no_memory(err);
    for (size_t i = 0; i < tensor->count; i++)
        tensor->host[i] = (float)(2 * hone_random_unit(&random) - 1);
    tensor->memory =
        clCreateBuffer(ring->rig->context, 0, tensor->count * hone_dtypes[tensor->dtype].size, NULL, &code);
    HONE_TRY(rig_check(code, tensor->name, err));
    return transfer(ring, tensor, THROUGH_DEVICE, err);
}

enum hone_status ring_share(struct ring *ring, const cJSON *arg, cl_mem *memory, struct hone_error *err)
{
    struct tensor wanted = { hone_json_text(arg, "role", ""), .count = (size_t)hone_json_number(arg, "count", 0) };
    HONE_TRY(hone_dtype_parse(hone_json_text(arg, "dtype", ""), &wanted.dtype, err));
    if (!ring_tensor(ring, wanted.name))
        HONE_TRY(add_tensor(ring, wanted, err));
    const struct tensor *tensor = ring_tensor(ring, wanted.name);
    if (tensor->dtype != wanted.dtype || tensor->count != wanted.count)
        return hone_fail(err, HONE_INVALID, "the answers disagree about the size or dtype of %s", wanted.name);
    *memory = tensor->memory;
    return HONE_OK;
}

enum hone_status ring_choose_output(struct ring *ring, const char *name, double tolerance, struct hone_error *err)
{
    ring->output = ring_tensor(ring, name);
    if (!ring->output)
        return hone_fail(err, HONE_INVALID, "the answer has no tensor %s", name);
    ring->tolerance = tolerance;
    ring->expected = calloc(ring->output->count, sizeof(float));
    return ring->expected ? HONE_OK : hone_no_memory(err);
}

enum hone_status ring_spoil_output(const struct ring *ring, struct hone_error *err)
{
    for (size_t i = 0; i < ring->output->count; i++)
        ring->output->host[i] = SPOILT;
    return transfer(ring, ring->output, THROUGH_DEVICE, err);
}

enum hone_status ring_fetch_output(const struct ring *ring, struct hone_error *err)
{
    return transfer(ring, ring->output, FROM_DEVICE, err);
}

enum hone_status ring_check_output(const struct ring *ring, struct hone_error *err)
{
    const struct tensor *output = ring->output;
    for (size_t i = 0; i < output->count; i++) {
        double want = ring->expected[i], allowed = ring->tolerance + hone_dtypes[output->dtype].epsilon * fabs(want);
        if (!(fabs(output->host[i] - want) <= allowed))
            return hone_fail(err, HONE_DEVICE, "%s[%zu] is %g and should be %g", output->name, i, output->host[i],
                             want);
    }
    return HONE_OK;
}
