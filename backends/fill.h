/* backends/fill.h: what buffers hold before a run: inputs, poison and guard patterns. */
#ifndef HONE_BACKENDS_FILL_H
#define HONE_BACKENDS_FILL_H

#include "core/plan.h"

enum hone_input_set {
    HONE_SET_RANDOM, /* also the one that is timed */
    HONE_SET_WHOLE,  /* unranged random floats are -2, -1, 1 or 2, so that sums of products are exact */
    HONE_SET_COUNT
};

/* Eight bytes of equal elements. For floats they are signalling NaNs, which spoil any result that uses them and which
 * any arithmetic changes. Guards differ by slot, so that a copy from beyond one buffer to beyond another shows. */
uint64_t hone_poison(enum hone_dtype dtype, enum hone_input_set set);
uint64_t hone_guard_pattern(enum hone_dtype dtype, size_t slot);
void hone_fill_pattern(void *data, size_t bytes, uint64_t pattern);

struct hone_filler {
    struct hone_binding binding; /* its slot for `i` is overwritten */
    const char *blob_dir;
    enum hone_input_set set;
    unsigned draw;       /* 0, or the number of another sample of the same set */
    const double *range; /* both ends, for the random inputs that declare none; or NULL for the usual ones */
};

/* Writes `content` as the elements of `view`, which is the argument at `position`. */
enum hone_status hone_fill(struct hone_filler *filler, const struct hone_content *content, size_t position,
                           const struct hone_plan_arg *view, void *data, struct hone_error *err);

/* Whether `content` depends on the input set. */
bool hone_fill_varies(const struct hone_content *content, enum hone_dtype dtype);

#endif
