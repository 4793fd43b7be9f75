/* staging.cl: how a work-group of ITEMS items brings the tiles of an input, through its registers, into local memory.
 *
 * A tile is `span` rows of `left`, or columns of `right`, by TILE_DEPTH steps. It is stored by depth step, so an input
 * whose depth is contiguous is transposed on the way in. Items take its chunks in memory order. */

typedef VECTOR(STORED(IN_DTYPE), 4) chunk_t;
typedef VECTOR(SUM, 4) sum4;

/* Constants, but for the stride. A chunk has 1 element, or 4 where every run starts aligned and holds whole chunks. */
struct side {
    uint span, chunk;
    bool depth_contiguous;
    long stride;
};

/* The padding spreads transposing writes over the banks, and keeps vectors aligned. */
#define PITCH(span, depth_contiguous) ((span) + ((depth_contiguous) ? 4 : 0))
#define TURNS(span, chunk) (((span) * TILE_DEPTH / (chunk) + ITEMS - 1) / ITEMS)

/* The position (across, depth) of this item's chunk number `turn`. In a tile with fewer chunks than there are items,
 * that may be outside. */
INLINE uint2 position(const struct side side, uint turn)
{
    const uint e = (turn * ITEMS + item_number()) * side.chunk;
    return side.depth_contiguous ? (uint2)(e / TILE_DEPTH, e % TILE_DEPTH) : (uint2)(e % side.span, e / side.span);
}

/* Finds this item's chunks in the tile at `first`, of which `width` rows or columns exist. The others repeat the last,
 * which spares the loop a test; their products are never stored. */
INLINE void aim(__global const in_t **chunks, const struct side side, __global const in_t *first, uint width)
{
    UNROLL for (uint turn = 0; turn < TURNS(side.span, side.chunk); turn++) {
        const uint2 at = position(side, turn);
        const uint across = min(at.x, width - (side.depth_contiguous ? 1 : side.chunk));
        chunks[turn] = first + OFFSET(side.depth_contiguous, side.stride, across, at.y);
    }
}

/* Reads the chunks of a tile of which `depth` steps exist, as zero beyond, and moves on to the next tile. */
INLINE void fetch(chunk_t *held, __global const in_t **chunks, const struct side side, int depth)
{
    UNROLL for (uint turn = 0; turn < TURNS(side.span, side.chunk); turn++) {
        held[turn] = 0;
        if ((int)position(side, turn).y < depth)
            held[turn] = side.chunk == 4 ? *(__global const chunk_t *)chunks[turn] : (chunk_t)*chunks[turn];
        chunks[turn] += OFFSET(side.depth_contiguous, side.stride, 0, TILE_DEPTH);
    }
}

/* Converting only as a chunk is published lets its load stay in flight. */
#define WIDEN_fp32(chunk) (chunk)
#define WIDEN_fp16(chunk) vload_half4(0, (const half *)&(chunk))
#define WIDEN_bf16(chunk) as_float4(CAST(uint, 4, chunk) << 16)
#define WIDEN_int8(chunk) CAST(int, 4, chunk)
#define WIDEN_u8(chunk) CAST(int, 4, chunk)

INLINE void publish(__local SUM *tile, const chunk_t *held, const struct side side)
{
    const uint pitch = PITCH(side.span, side.depth_contiguous);
    UNROLL for (uint turn = 0; turn < TURNS(side.span, side.chunk); turn++) {
        const uint2 at = position(side, turn);
        if (side.span * TILE_DEPTH % (ITEMS * side.chunk) != 0 && (at.x >= side.span || at.y >= TILE_DEPTH))
            continue;
        __local SUM *const to = tile + at.y * pitch + at.x;
        const sum4 x = PASTE(WIDEN_, IN_DTYPE)(held[turn]);
        if (side.chunk == 1) {
            to[0] = x.s0;
        } else if (side.depth_contiguous) {
            to[0] = x.s0;
            to[pitch] = x.s1;
            to[2 * pitch] = x.s2;
            to[3 * pitch] = x.s3;
        } else {
            *(__local sum4 *)to = x;
        }
    }
}
