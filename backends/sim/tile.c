#include "backends/sim/tile.h"

#include <string.h>

/* Every layout is linear between multiples of this, so most offsets need no division. */
#define LINEAR 8

static void tabulate(size_t *offsets, size_t (*offset)(struct hone_matrix, size_t), struct hone_matrix layout,
                     size_t first, size_t count, size_t size)
{
    size_t stride = offset(layout, 1) * size;
    for (size_t i = 0; i < count; i++)
        offsets[i] = i == 0 || (first + i) % LINEAR == 0 ? offset(layout, first + i) * size : offsets[i - 1] + stride;
}

void hone_tile_at(struct hone_tile *tile, void *memory, const struct hone_sim_place *place, size_t row, size_t col,
                  size_t rows, size_t cols)
{
    struct hone_matrix layout = hone_place_layout(place);
    size_t size = hone_dtypes[place->matrix.tensor.dtype].size;
    tile->data = (unsigned char *)memory + place->offset;
    tile->dtype = place->matrix.tensor.dtype;
    tile->by_row = hone_runs_along_rows(layout.tensor.layout);
    tile->lengths[0] = rows;
    tile->lengths[1] = cols;
    tabulate(tile->offsets[0], hone_row_offset, layout, place->row + row, rows, size);
    tabulate(tile->offsets[1], hone_col_offset, layout, place->col + col, cols, size);
}

/* One run of bytes in each row, or in each column. */
struct strip {
    unsigned char *to;
    const unsigned char *from;
    const size_t *to_lines, *from_lines;
    size_t lines;
};

static inline void copy_strip(struct strip strip, size_t bytes)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < strip.lines; i++)
        memcpy(strip.to + strip.to_lines[i], strip.from + strip.from_lines[i], bytes);
}

/* A constant size makes a few moves of what would be a call. Single elements are those of a transposition. */
static void copy_any_strip(struct strip strip, size_t bytes)
{
    switch (bytes) {
    case 1:
        copy_strip(strip, 1);
        break;
    case 2:
        copy_strip(strip, 2);
        break;
    case 4:
        copy_strip(strip, 4);
        break;
    case HONE_FRACTAL_BYTES:
        copy_strip(strip, HONE_FRACTAL_BYTES);
        break;
    case 2 * HONE_FRACTAL_BYTES:
        copy_strip(strip, 2 * HONE_FRACTAL_BYTES);
        break;
    default:
        copy_strip(strip, bytes);
    }
}

void hone_tile_copy(const struct hone_tile *to, const struct hone_tile *from)
{
    const size_t *to_along = to->offsets[to->by_row], *from_along = from->offsets[to->by_row];
    size_t size = hone_dtypes[to->dtype].size, length = to->lengths[to->by_row];
    for (size_t start = 0, end; start < length; start = end) {
        for (end = start + 1; end < length; end++)
            if (to_along[end] != to_along[end - 1] + size || from_along[end] != from_along[end - 1] + size)
                break;
        copy_any_strip((struct strip){ to->data + to_along[start], from->data + from_along[start],
                                       to->offsets[!to->by_row], from->offsets[!to->by_row], to->lengths[!to->by_row] },
                       (end - start) * size);
    }
}

static void describe_packed(struct hone_tile *packed, const struct hone_tile *like, void *data, bool by_row)
{
    size_t size = hone_dtypes[like->dtype].size;
    packed->data = data;
    packed->dtype = like->dtype;
    packed->by_row = by_row;
    for (size_t axis = 0; axis < 2; axis++) {
        size_t stride = axis == by_row ? size : like->lengths[by_row] * size;
        packed->lengths[axis] = like->lengths[axis];
        for (size_t i = 0; i < like->lengths[axis]; i++)
            packed->offsets[axis][i] = i * stride;
    }
}

void hone_tile_gather(const struct hone_tile *tile, void *packed, bool by_row)
{
    struct hone_tile to;
    describe_packed(&to, tile, packed, by_row);
    hone_tile_copy(&to, tile);
}

void hone_tile_scatter(const struct hone_tile *tile, void *packed, bool by_row)
{
    struct hone_tile from;
    describe_packed(&from, tile, packed, by_row);
    hone_tile_copy(tile, &from);
}
