#include "tools/bench/contestants.h"

#include "tools/bench/loops.h"

#include <stdio.h>

enum hone_status launch_winner(const struct ring *ring, struct hone_error *err)
{
    return ring_launch(ring, 0, err);
}

enum hone_status enter_on_cpu(const struct ring *ring, struct hone_error *err)
{
    return rig_is_cpu(ring->rig) ? HONE_OK : HONE_UNSUPPORTED;
}

static enum hone_status multiply_add(const struct ring *ring, struct hone_error *err)
{
    loops_multiply_add();
    return HONE_OK;
}

static enum hone_status launch_nothing(const struct ring *ring, struct hone_error *err)
{
    const struct rig *rig = ring->rig;
    size_t groups = (size_t)rig->device.compute_units;
    return rig_check(clEnqueueNDRangeKernel(rig->queue, rig->empty, 1, NULL, &groups, &(size_t){ 1 }, 0, NULL, NULL),
                     "launch", err);
}

const struct contestant hone_contestant = { "hone", .call = launch_winner, .wait = race_wait_for_queue,
                                            .fetch = ring_fetch_output };
static const struct contestant fma_peak = { "FMA peak", .on_host = true, .gauge = true, .enter = enter_on_cpu,
                                            .call = multiply_add };
static const struct contestant empty_launch = { "Empty launch", .gauge = true, .bystander = true,
                                                .call = launch_nothing, .wait = race_wait_for_queue };

static const struct contestant *const contestants[] = {
    [HONE] = &hone_contestant,         [FMA_PEAK] = &fma_peak, [EMPTY_LAUNCH] = &empty_launch,
    [OPENBLAS] = &openblas_contestant, &onednn_contestant,     &clblast_contestant,
    &tuned_clblast_contestant,         &cublas_contestant,
};
_Static_assert(HONE_COUNT(contestants) <= MAX_CONTESTANTS, "a field holds them all");

enum hone_status field_open(struct field *field, const struct rig *rig, struct hone_error *err)
{
    for (size_t i = 0; i < HONE_COUNT(contestants); i++) {
        const struct contestant *who = contestants[i];
        if (!who->open || who->open(rig, err) == HONE_OK)
            field->contestants[field->count++] = who;
        else if (i <= OPENBLAS)
            return hone_failure(err);
        else
            printf("%s is left out: %s\n", who->name, err->message);
    }
    return HONE_OK;
}

enum hone_status enter_plain_fp32(const struct ring *ring, struct hone_error *err)
{
    return ring->product.a->dtype == HONE_FP32 && !ring->product.bias ? HONE_OK : HONE_UNSUPPORTED;
}
