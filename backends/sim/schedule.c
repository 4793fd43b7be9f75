/* The cube cores' part of the schedule: which block a task is, and the steps of its k loop. */
#include "backends/sim/schedule_stages.h"

const char *const hone_tiling_names[6] = { "l1_m", "l1_n", "l1_k", "l0_k", "swizzle_offset", "swizzle_dir" };

/* Bands of `swizzle_offset` rows (direction 0) or columns of the grid, walked alternately forwards and backwards. */
static void swizzle(const struct hone_sim_kernel *kernel, struct hone_gemm_group share, size_t task,
                    struct hone_block *block)
{
    const struct hone_tiling *tiling = &kernel->tiling;
    size_t grid[2] = { howmany(share.rows, tiling->l1_m), howmany(kernel->gemm.n, tiling->l1_n) }, at[2];
    size_t dir = tiling->swizzle_dir, width = tiling->swizzle_offset, length = grid[!dir];
    size_t within = task % (width * length);
    block->band = task / (width * length);
    block->lanes = MIN(width, grid[dir] - block->band * width);
    block->along = within / block->lanes;
    block->lane = within % block->lanes;
    at[dir] = block->band * width + block->lane;
    at[!dir] = block->band % 2 ? length - 1 - block->along : block->along;
    block->row = share.row + at[0] * tiling->l1_m;
    block->rows = MIN(tiling->l1_m, share.row + share.rows - block->row);
    block->col = at[1] * tiling->l1_n;
    block->cols = MIN(tiling->l1_n, kernel->gemm.n - block->col);
}

struct hone_block hone_schedule_block(const struct hone_sim_kernel *kernel, struct hone_block_cursor *cursor,
                                      size_t task)
{
    if (task < cursor->first_task)
        *cursor = (struct hone_block_cursor){ 0 };
    struct hone_gemm_group share = hone_gemm_group(&kernel->gemm, cursor->group);
    while (task - cursor->first_task >= hone_group_blocks(kernel, share.rows)) {
        cursor->first_task += hone_group_blocks(kernel, share.rows);
        share = hone_gemm_group(&kernel->gemm, ++cursor->group);
    }
    struct hone_block block = {
        .task = task,
        .core = task % kernel->chip->cores,
        .group = cursor->group,
        .depth = share.depth,
        .depths = share.depths,
        .b_start = share.b_start,
        .c_start = share.c_start,
        .tiles = howmany(share.depths, kernel->tiling.l1_k),
    };
    if (kernel->native->policy.preload && block.tiles)
        block.first_tile = block.core % block.tiles;
    swizzle(kernel, share, task - cursor->first_task, &block);
    return block;
}

static void use_stage(struct hone_sim_place *place, const struct hone_sim_place *first, size_t stride, unsigned stage)
{
    place->stage = first->stage + stage;
    place->offset = first->offset + stage * stride;
}

/* A block's five kinds of step, which its k loop adjusts and hands out again and again. */
struct loop {
    struct hone_step load[2], feed[2], multiply;
};

static void prepare_loop(const struct hone_sim_kernel *kernel, const struct hone_block *block, struct loop *loop)
{
    for (unsigned i = 0; i < 2; i++) {
        loop->load[i] =
            (struct hone_step){ .pipe = HONE_PIPE_MTE2, .in = { kernel->operands[i] }, .out = kernel->l1[i] };
        loop->feed[i] = (struct hone_step){ .pipe = HONE_PIPE_MTE1, .in = { kernel->l1[i] }, .out = kernel->l0[i] };
    }
    loop->multiply =
        (struct hone_step){ .pipe = HONE_PIPE_CUBE, .in = { kernel->l0[0], kernel->l0[1] }, .out = kernel->l0c };
    loop->load[0].rows = loop->feed[0].rows = loop->multiply.rows = block->rows;
    loop->load[1].cols = loop->feed[1].cols = loop->multiply.cols = block->cols;
    loop->load[0].in[0].row = block->row;
    loop->load[1].in[0].col = block->col;
    loop->load[1].in[0].offset += block->b_start * hone_element_size(kernel->gemm.b);
}

static void visit_loads(const struct hone_sim_kernel *kernel, struct loop *loop, size_t depth, size_t depths,
                        struct hone_visitor *visitor)
{
    unsigned stage = visitor->turns.l1++ % 2;
    loop->load[0].in[0].col = loop->load[1].in[0].row = depth;
    loop->load[0].cols = loop->load[1].rows = depths;
    for (unsigned i = 0; i < 2; i++) {
        use_stage(&loop->load[i].out, &kernel->l1[i], kernel->l1_stride[i], stage);
        use_stage(&loop->feed[i].in[0], &kernel->l1[i], kernel->l1_stride[i], stage);
        visitor->visit(visitor->context, &loop->load[i]);
    }
}

/* `depth` counts from the start of the L1 tile. */
static void visit_product(const struct hone_sim_kernel *kernel, struct loop *loop, size_t depth, size_t depths,
                          struct hone_visitor *visitor)
{
    unsigned turn = visitor->turns.l0++;
    const unsigned stages[2] = { turn % kernel->native->policy.l0a_stages, turn % 2 };
    loop->feed[0].in[0].col = loop->feed[1].in[0].row = depth;
    loop->feed[0].cols = loop->feed[1].rows = loop->multiply.depths = depths;
    for (unsigned i = 0; i < 2; i++) {
        use_stage(&loop->feed[i].out, &kernel->l0[i], kernel->l0_stride[i], stages[i]);
        use_stage(&loop->multiply.in[i], &kernel->l0[i], kernel->l0_stride[i], stages[i]);
        visitor->visit(visitor->context, &loop->feed[i]);
    }
    visitor->visit(visitor->context, &loop->multiply);
    loop->multiply.action = HONE_STEP_ACCUMULATE;
}

void hone_visit_tiles(const struct hone_sim_kernel *kernel, const struct hone_block *block, size_t first, size_t end,
                      struct hone_visitor *visitor)
{
    const struct hone_tiling *tiling = &kernel->tiling;
    struct loop loop;
    prepare_loop(kernel, block, &loop);
    loop.multiply.action = first ? HONE_STEP_ACCUMULATE : HONE_STEP_MULTIPLY;
    if (!block->tiles) /* An empty group's matrix is zero. */
        visitor->visit(visitor->context, &loop.multiply);
    for (size_t turn = first; turn < MIN(end, block->tiles); turn++) {
        size_t start = (block->first_tile + turn) % block->tiles * tiling->l1_k;
        size_t depths = MIN(tiling->l1_k, block->depths - start);
        visit_loads(kernel, &loop, block->depth + start, depths, visitor);
        for (size_t depth = 0; depth < depths; depth += tiling->l0_k)
            visit_product(kernel, &loop, depth, MIN(tiling->l0_k, depths - depth), visitor);
    }
}

void hone_visit_block(const struct hone_sim_kernel *kernel, const struct hone_block *block,
                      struct hone_visitor *visitor)
{
    hone_visit_tiles(kernel, block, 0, block->tiles, visitor);
    hone_visit_output(kernel, block, visitor);
}
