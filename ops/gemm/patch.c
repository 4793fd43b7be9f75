#include "ops/gemm/patch.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

/* Rows or columns that are walked together, so that a fractal is finished while it is in the cache. */
#define LINES 64

/* A run ends at each multiple of this. */
static size_t longest_run(struct hone_tensor tensor)
{
    switch (tensor.layout) {
    case HONE_ROW:
    case HONE_COLUMN:
        return SIZE_MAX;
    case HONE_PADDED_ROW:
        return HONE_PADDED_COLS;
    case HONE_PADDED_COLUMN:
        return HONE_PADDED_ROWS;
    default:
        return HONE_FRACTAL_BYTES / hone_dtypes[tensor.dtype].size;
    }
}

struct axis {
    size_t from, length;
    size_t (*offset)(struct hone_matrix matrix, size_t index);
};

bool hone_patch_walk(const struct hone_patch *patch, hone_run_visitor *visit, void *context)
{
    const struct axis axes[] = { { patch->row, patch->rows, hone_row_offset },
                                 { patch->col, patch->cols, hone_col_offset } };
    bool by_row = hone_runs_along_rows(patch->matrix.tensor.layout);
    const struct axis along = axes[by_row], across = axes[!by_row];
    size_t longest = longest_run(patch->matrix.tensor), starts[LINES];

    for (size_t line = 0; line < across.length; line += LINES) {
        size_t lines = MIN(LINES, across.length - line);
        for (size_t i = 0; i < lines; i++)
            starts[i] = patch->start + across.offset(patch->matrix, across.from + line + i);
        for (size_t done = 0, count; done < along.length; done += count) {
            size_t offset = along.offset(patch->matrix, along.from + done);
            count = MIN(along.length - done, longest - (along.from + done) % longest);
            for (size_t i = 0; i < lines; i++)
                if (!visit(context, (struct hone_run){ starts[i] + offset, count, (line + i) * along.length + done }))
                    return false;
        }
    }
    return true;
}

struct conversion {
    enum hone_dtype dtype;
    const void *from;
    void *to;
};

static bool load_run(void *context, struct hone_run run)
{
    const struct conversion *conversion = context;
    hone_dtype_load(conversion->dtype, conversion->from, run.first, run.count, (double *)conversion->to + run.packed);
    return true;
}

static bool store_run(void *context, struct hone_run run)
{
    const struct conversion *conversion = context;
    hone_dtype_store(conversion->dtype, conversion->to, run.first, run.count,
                     (const double *)conversion->from + run.packed);
    return true;
}

static bool unpack_run(void *context, struct hone_run run)
{
    const struct conversion *conversion = context;
    size_t size = hone_dtypes[conversion->dtype].size;
    memcpy((char *)conversion->to + run.first * size, (const char *)conversion->from + run.packed * size,
           run.count * size);
    return true;
}

void hone_patch_load(const struct hone_patch *patch, const void *data, double *packed)
{
    hone_patch_walk(patch, load_run, &(struct conversion){ patch->matrix.tensor.dtype, data, packed });
}

void hone_patch_store(const struct hone_patch *patch, void *data, const double *packed)
{
    hone_patch_walk(patch, store_run, &(struct conversion){ patch->matrix.tensor.dtype, packed, data });
}

void hone_patch_unpack(const struct hone_patch *patch, void *data, const void *packed)
{
    hone_patch_walk(patch, unpack_run, &(struct conversion){ patch->matrix.tensor.dtype, packed, data });
}
