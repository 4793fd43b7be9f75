#include "backends/dataset.h"

#include "backends/arena.h"
#include "backends/gemm_inputs.h"
#include "ops/reference.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAGE ((size_t)4096)
#define HEADER_BYTES (sizeof(struct hone_dataset_header) / PAGE * PAGE + PAGE)

size_t hone_storage_edge(const struct hone_plan *plan, size_t storage, bool end)
{
    const struct hone_plan_arg *edge = NULL;
    for (size_t i = 0; i < plan->op->arg_count; i++) {
        const struct hone_plan_arg *view = &plan->args[i];
        if (plan->op->args[i].arg_class != HONE_ARG_BUFFER || plan->op->args[i].storage != storage)
            continue;
        if (!edge || (end ? view->offset + view->bytes > edge->offset + edge->bytes : view->offset < edge->offset))
            edge = view;
    }
    return edge ? (size_t)(edge - plan->args) : 0;
}

/* A second set is worth its runs if the inputs differ, or if a correct byte might happen to equal the first poison. */
static unsigned count_sets(const struct hone_plan *plan)
{
    bool differs = false;
    for (size_t i = 0; i < plan->op->arg_count; i++) {
        const struct hone_arg *arg = &plan->op->args[i];
        if (!hone_arg_is_shared(arg))
            continue;
        if (arg->expect.kind == HONE_CONTENT_BLOB)
            return 1;
        differs |= hone_fill_varies(hone_plan_fill(plan, i), plan->args[i].dtype) ||
                   (!hone_plan_is_input(plan, i) && hone_dtypes[plan->args[i].dtype].size == 1);
    }
    return differs ? HONE_SET_COUNT : 1;
}

/* Adds an image with room for guards to a set, unless it has been added. False on overflow. */
static bool place(struct hone_dataset *data, size_t *offset, size_t bytes)
{
    if (*offset != 0)
        return true;
    *offset = data->set_bytes + HONE_GUARD_BYTES;
    return !__builtin_add_overflow(bytes / PAGE * PAGE, PAGE + 2 * HONE_GUARD_BYTES, &bytes) &&
           !__builtin_add_overflow(data->set_bytes, bytes, &data->set_bytes);
}

static bool lay_out(struct hone_dataset *data)
{
    bool has_uppers = hone_problem_is_fused(data->lead->problem);
    for (size_t i = 0; i < data->plan.op->arg_count; i++) {
        const struct hone_arg *arg = &data->plan.op->args[i];
        if (!hone_arg_is_shared(arg))
            continue;
        size_t bytes = data->plan.storages[arg->storage].bytes;
        if (!place(data, &data->initial[arg->storage], bytes) ||
            (hone_arg_is_output(arg) && !place(data, &data->expected[arg->storage], bytes)) ||
            (hone_arg_is_output(arg) && has_uppers && !place(data, &data->upper[arg->storage], bytes)))
            return false;
    }
    return !__builtin_mul_overflow(data->set_bytes, data->planned_sets, &data->bytes) &&
           !__builtin_add_overflow(data->bytes, HEADER_BYTES, &data->bytes);
}

static enum hone_status choose_sample(struct hone_dataset *data, struct hone_error *err)
{
    struct hone_gemm gemm;
    enum hone_status status = hone_gemm_read(data->lead->problem, &gemm, err);
    if (status == HONE_OK)
        status = hone_gemm_check_args(&gemm, &data->plan, err);
    if (status == HONE_OK) {
        hone_sample_choose(&gemm, &data->sample);
        hone_sample_add_epilogue(&gemm, data->lead->problem, &data->plan, &data->sample);
    }
    hone_gemm_clear(&gemm);
    return status;
}

/* In each set and on the device, where a block reads more than its window. Any row or column may take its own page. */
static double sampled_bytes(const struct hone_dataset *data)
{
    double touched[HONE_MAX_ARGS] = { 0 }, total = 0;
    for (const struct hone_sample_patch *each = data->sample.patches;
         each < data->sample.patches + data->sample.patch_count; each++)
        touched[each->position] += (double)PAGE * (double)(each->patch.rows + each->patch.cols);
    for (size_t i = 0; i < data->plan.op->arg_count; i++)
        total += fmin(touched[i], (double)data->plan.args[i].bytes);
    return total * (data->planned_sets + 1);
}

enum hone_status hone_dataset_plan(struct hone_dataset *data, const struct hone_binding *lead,
                                   const struct hone_device_info *device, struct hone_error *err)
{
    double device_bytes, physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    hone_dataset_detach(data);
    *data = (struct hone_dataset){ .lead = lead };
    HONE_TRY(hone_plan_shared(lead, &data->plan, err));
    HONE_TRY(hone_plan_fits(&data->plan, device, &device_bytes, err));
    data->identity = hone_hash_chain(lead->op->identity, hone_problem_key(lead->problem).text);
    data->planned_sets = count_sets(&data->plan);
    if (!lay_out(data))
        return hone_fail(err, HONE_UNSUPPORTED, "the problem's buffers are too large to address; use a smaller shape");

    if (device->simulated && strcmp(lead->op->kind, "gemm") == 0)
        HONE_TRY(choose_sample(data, err));
    bool in_host_memory = device->simulated || strcmp(device->type, "cpu") == 0;
    double needed =
        hone_dataset_is_sampled(data) ? sampled_bytes(data) : (double)data->bytes + (in_host_memory ? device_bytes : 0);
    if (needed > physical)
        return hone_fail(err, HONE_UNSUPPORTED,
                         "checking this problem takes %s of host memory, and this machine has %s; use a smaller shape",
                         hone_format_bytes(needed).text, hone_format_bytes(physical).text);
    return HONE_OK;
}

static enum hone_status map(struct hone_dataset *data, int fd, int protection, int flags, struct hone_error *err)
{
    void *mapping = mmap(NULL, data->bytes, protection, MAP_SHARED | flags, fd, 0);
    if (mapping == MAP_FAILED)
        return hone_fail(err, HONE_NOMEM, "cannot map %s of inputs and outputs: %m",
                         hone_format_bytes((double)data->bytes).text);
    data->header = mapping;
    return HONE_OK;
}

enum hone_status hone_dataset_create(struct hone_dataset *data, int fd, struct hone_error *err)
{
    bool sparse = hone_dataset_is_sampled(data);
    hone_dataset_detach(data);
    /* Allocating now turns a lack of memory into an error instead of a SIGBUS. */
    if (ftruncate(fd, 0) != 0 ||
        (sparse ? ftruncate(fd, (off_t)data->bytes) : fallocate(fd, 0, 0, (off_t)data->bytes)) != 0)
        return hone_fail(err, HONE_NOMEM, "cannot get %s for inputs and outputs: %m; use a smaller shape",
                         hone_format_bytes((double)data->bytes).text);
    return map(data, fd, PROT_READ | PROT_WRITE, sparse ? 0 : MAP_POPULATE, err);
}

void hone_dataset_publish(struct hone_dataset *data, unsigned set_count)
{
    data->header->set_count = set_count;
    data->header->identity = data->identity;
    mprotect(data->header, data->bytes, PROT_READ); /* On a CPU device, a stray kernel shares this address space. */
}

enum hone_status hone_dataset_attach(struct hone_dataset *data, int fd, struct hone_error *err)
{
    struct stat about;
    bool sized = fstat(fd, &about) == 0 && (size_t)about.st_size >= data->bytes;
    if (sized && !data->header)
        HONE_TRY(map(data, fd, PROT_READ, 0, err));
    if (!sized || memcmp(&data->header->identity, &data->identity, sizeof data->identity) != 0)
        return hone_fail(err, HONE_INVALID, "the shared file holds no reference for this problem");
    return HONE_OK;
}

void hone_dataset_detach(struct hone_dataset *data)
{
    if (data->header)
        munmap(data->header, data->bytes);
    data->header = NULL;
}

unsigned char *hone_dataset_initial(const struct hone_dataset *data, enum hone_input_set set, size_t storage)
{
    return (unsigned char *)data->header + HEADER_BYTES + set * data->set_bytes + data->initial[storage];
}

unsigned char *hone_dataset_expected(const struct hone_dataset *data, enum hone_input_set set, size_t storage)
{
    return (unsigned char *)data->header + HEADER_BYTES + set * data->set_bytes + data->expected[storage];
}

unsigned char *hone_dataset_upper(const struct hone_dataset *data, enum hone_input_set set, size_t storage)
{
    size_t offset = data->upper[storage];
    return offset ? (unsigned char *)data->header + HEADER_BYTES + set * data->set_bytes + offset : NULL;
}

bool hone_dataset_walk(const struct hone_dataset *data, size_t position, hone_run_visitor *visit, void *context)
{
    for (size_t i = 0; i < data->sample.patch_count; i++)
        if (data->sample.patches[i].position == position &&
            !hone_patch_walk(&data->sample.patches[i].patch, visit, context))
            return false;
    return hone_dataset_is_sampled(data) || visit(context, (struct hone_run){ 0, data->plan.args[position].count, 0 });
}

static enum hone_status fill_patch(struct hone_dataset *data, const struct hone_filler *filler, size_t number,
                                   struct hone_error *err)
{
    const struct hone_sample_patch *part = &data->sample.patches[number];
    const struct hone_arg *arg = &data->plan.op->args[part->position];
    const struct hone_plan_arg *view = &data->plan.args[part->position];
    struct hone_plan_arg packed = { .dtype = view->dtype, .count = part->patch.rows * part->patch.cols };
    struct hone_filler own = *filler;
    own.draw = (unsigned)number;
    packed.bytes = packed.count * hone_dtypes[view->dtype].size;

    void *elements = malloc(packed.bytes);
    if (!elements)
        return hone_no_memory(err);
    hone_fill_pattern(elements, packed.bytes, hone_poison(view->dtype, filler->set));
    enum hone_status status =
        hone_fill(&own, hone_plan_fill(&data->plan, part->position), part->position, &packed, elements, err);
    hone_patch_unpack(&part->patch, hone_dataset_initial(data, filler->set, arg->storage) + view->offset, elements);
    free(elements);
    return status;
}

/* Gaps between views keep the guard pattern. Fills come last, because a plain output may overlap an input. */
static enum hone_status fill_storage(struct hone_dataset *data, struct hone_filler *filler, size_t storage,
                                     struct hone_error *err)
{
    const struct hone_plan *plan = &data->plan;
    const struct hone_arg *args = plan->op->args;
    const struct hone_plan_arg *first = &plan->args[hone_storage_edge(plan, storage, false)];
    unsigned char *image = hone_dataset_initial(data, filler->set, storage);
    size_t bytes = plan->storages[storage].bytes;
    uint64_t guard = hone_guard_pattern(first->dtype, storage);

    hone_fill_pattern(image - HONE_GUARD_BYTES, HONE_GUARD_BYTES + (first->bytes < bytes ? bytes : 0), guard);
    hone_fill_pattern(image + bytes, HONE_GUARD_BYTES, guard);
    if (hone_dataset_is_sampled(data))
        return HONE_OK;
    for (size_t i = 0; i < plan->op->arg_count; i++) {
        const struct hone_plan_arg *view = &plan->args[i];
        if (hone_arg_is_shared(&args[i]) && args[i].storage == storage && !hone_plan_is_input(plan, i))
            hone_fill_pattern(image + view->offset, view->bytes, hone_poison(view->dtype, filler->set));
    }
    for (size_t i = 0; i < plan->op->arg_count; i++)
        if (hone_arg_is_shared(&args[i]) && args[i].storage == storage)
            HONE_TRY(hone_fill(filler, hone_plan_fill(plan, i), i, &plan->args[i], image + plan->args[i].offset, err));
    return HONE_OK;
}

enum hone_status hone_dataset_fill(struct hone_dataset *data, struct hone_filler *filler, struct hone_error *err)
{
    for (size_t storage = 0; storage < data->plan.op->storage_count; storage++)
        if (data->initial[storage])
            HONE_TRY(fill_storage(data, filler, storage, err));
    for (size_t i = 0; i < data->sample.patch_count; i++)
        HONE_TRY(fill_patch(data, filler, i, err));
    return hone_dataset_is_sampled(data) ? HONE_OK : hone_poison_padding(data, filler->set, err);
}
