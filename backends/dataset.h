/* backends/dataset.h: a problem's inputs and expected outputs, in the memory file that its workers share.
 *
 * The file has a header, then for each input set an image of every shared storage as it is before a run, guards
 * included, and another of every writable storage as it should be afterwards; a fused problem has two of those, with
 * the least and the greatest right values. Each worker derives this layout from the problem alone. Where only a sample
 * is checked the file is sparse: nothing else is ever written or read. */
#ifndef HONE_BACKENDS_DATASET_H
#define HONE_BACKENDS_DATASET_H

#include "backends/compare.h"
#include "backends/fill.h"
#include "ops/gemm/sample.h"

struct hone_dataset_header {
    struct hone_hash identity; /* of the lead and the problem; written last */
    unsigned set_count;
    struct hone_bound bounds[HONE_SET_COUNT][HONE_MAX_ARGS];
};

/* Zeroed, it is empty. */
struct hone_dataset {
    const struct hone_binding *lead;
    struct hone_plan plan; /* of the inputs and outputs */
    struct hone_hash identity;
    struct hone_sample sample; /* has windows only on a simulated device, which can run a part of a kernel */
    unsigned planned_sets;
    size_t bytes, set_bytes;
    /* By storage: offsets in a set, or 0 for none. */
    size_t initial[HONE_MAX_ARGS], expected[HONE_MAX_ARGS], upper[HONE_MAX_ARGS];
    struct hone_dataset_header *header; /* the start of the mapping, or NULL */
};

/* Lays out the problem of `lead`, which is borrowed, and refuses one that the device or the host cannot hold. */
enum hone_status hone_dataset_plan(struct hone_dataset *data, const struct hone_binding *lead,
                                   const struct hone_device_info *device, struct hone_error *err);

/* Empties the file and maps it for writing. Publishing makes it valid for every worker, and read-only for this one. */
enum hone_status hone_dataset_create(struct hone_dataset *data, int fd, struct hone_error *err);
void hone_dataset_publish(struct hone_dataset *data, unsigned set_count);

/* Maps what some worker has published for this problem. Cheap when it is already mapped. */
enum hone_status hone_dataset_attach(struct hone_dataset *data, int fd, struct hone_error *err);
void hone_dataset_detach(struct hone_dataset *data);

/* Writes the initial images of the filler's set. */
enum hone_status hone_dataset_fill(struct hone_dataset *data, struct hone_filler *filler, struct hone_error *err);

/* The first byte of a storage, which guard zones surround; and of a writable one after a correct run. */
unsigned char *hone_dataset_initial(const struct hone_dataset *data, enum hone_input_set set, size_t storage);
unsigned char *hone_dataset_expected(const struct hone_dataset *data, enum hone_input_set set, size_t storage);

/* The greatest right values, where the expected ones are the least; or NULL, where a tolerance applies. */
unsigned char *hone_dataset_upper(const struct hone_dataset *data, enum hone_input_set set, size_t storage);

static inline bool hone_dataset_is_sampled(const struct hone_dataset *data)
{
    return data->sample.window_count > 0;
}

/* Visits the elements of the argument at `position` that a check concerns: the sample's, or all in one run. */
bool hone_dataset_walk(const struct hone_dataset *data, size_t position, hone_run_visitor *visit, void *context);

/* The position of the view that lies nearest the start of a storage, or its end. The first gives guards their dtype. */
size_t hone_storage_edge(const struct hone_plan *plan, size_t storage, bool end);

#endif
