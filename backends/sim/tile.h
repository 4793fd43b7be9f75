/* backends/sim/tile.h: moves a small rectangle of elements between any two layouts. Nothing here checks bounds. */
#ifndef HONE_BACKENDS_SIM_TILE_H
#define HONE_BACKENDS_SIM_TILE_H

#include "backends/sim/schedule.h"

#define HONE_TILE_SIDE 256

/* Element (i, j) lies at data + offsets[0][i] + offsets[1][j]. */
struct hone_tile {
    unsigned char *data;
    enum hone_dtype dtype;
    bool by_row;                       /* neighbours in a row are neighbours in memory */
    size_t lengths[2];                 /* rows and columns: 1 to HONE_TILE_SIDE */
    size_t offsets[2][HONE_TILE_SIDE]; /* in bytes */
};

/* The part of a place's window that starts `row` and `col` into it. `memory` is where the place's memory starts. */
void hone_tile_at(struct hone_tile *tile, void *memory, const struct hone_sim_place *place, size_t row, size_t col,
                  size_t rows, size_t cols);

/* The shapes and dtypes must be equal. */
void hone_tile_copy(const struct hone_tile *to, const struct hone_tile *from);

/* Copy to and from an array without gaps. */
void hone_tile_gather(const struct hone_tile *tile, void *packed, bool by_row);
void hone_tile_scatter(const struct hone_tile *tile, void *packed, bool by_row);

#endif
