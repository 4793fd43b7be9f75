/* What a wave of blocks asks of L2 and HBM. A block reads two panels, its rows of A and its columns of B. The swizzle
 * says when each was last read, so any wave can be judged without running those before it. */
#include "backends/sim/timing_model.h"

static double panel_bytes(const struct hone_sim_kernel *kernel, const struct hone_block *block, unsigned operand)
{
    size_t side = operand ? block->cols : block->rows;
    return (double)(side * block->depths * hone_element_size(kernel->operands[operand].matrix));
}

static double matrix_bytes(struct hone_matrix matrix)
{
    return (double)(matrix.rows * matrix.cols * hone_element_size(matrix));
}

/* Of one element of C. GELU also leaves its product in a workspace of the same shape. */
static double written_bytes(const struct hone_sim_kernel *kernel)
{
    size_t product = kernel->epilogue == HONE_EPILOGUE_GELU ? hone_dtypes[kernel->accumulator].size : 0;
    return (double)(hone_element_size(kernel->gemm.c) + product);
}

/* What an epilogue's program reads from HBM for one element of C. Its vectors are too small to count. */
static double epilogue_bytes(const struct hone_sim_kernel *kernel)
{
    size_t bytes = 0;
    for (size_t i = 1; kernel->program && i < kernel->program->graph->input_count; i++)
        if (kernel->program->tensors[i].source->varies == (HONE_BY_ROW | HONE_BY_COL))
            bytes += hone_element_size(kernel->program->tensors[i].whole);
    return (double)bytes;
}

/* The share of results that the launch's other data pushes out of L2 before it ends. */
static double spilling(const struct hone_sim_kernel *kernel)
{
    const struct hone_gemm *gemm = &kernel->gemm;
    size_t bs = gemm->subkind == HONE_GEMM_SLICE_M ? gemm->group_count : 1;
    size_t cs = gemm->subkind == HONE_GEMM_GROUPED ? gemm->group_count : 1;
    double all = matrix_bytes(gemm->a) + (double)bs * matrix_bytes(gemm->b) +
                 (double)(cs * gemm->m * gemm->n) * written_bytes(kernel);
    return hone_spilling(kernel->chip, all + (double)(gemm->m * gemm->n) * epilogue_bytes(kernel));
}

/* How many tasks ago the block's panel was last read, or 0 if never. A lane keeps its panel of one operand for the
 * whole band. The lanes share the panel of the other, which the band before passed in the opposite direction. */
static size_t last_use(const struct hone_sim_kernel *kernel, const struct hone_block *block, unsigned operand)
{
    if (operand == kernel->tiling.swizzle_dir)
        return block->along ? block->lanes : 0;
    if (block->lane)
        return 1;
    return block->band ? block->along * (block->lanes + kernel->tiling.swizzle_offset) + 1 : 0;
}

/* The chance that a panel comes from HBM, given that no earlier block of this wave reads it. */
static double miss_chance(const struct hone_sim_kernel *kernel, const struct hone_block *block, unsigned operand,
                          double wave_bytes)
{
    const struct hone_tiling *tiling = &kernel->tiling;
    size_t ago = last_use(kernel, block, operand);
    if (!ago) /* The padding stage leaves what it wrote in L2. */
        return kernel->native->repack[operand] ? hone_evicted(kernel->chip, 2 * (double)kernel->workspace_bytes) : 1;
    if (operand == tiling->swizzle_dir || block->lane)
        return hone_evicted(kernel->chip, wave_bytes);
    double between = (double)(block->along + 1) * panel_bytes(kernel, block, operand) +
                     (double)(block->lanes + tiling->swizzle_offset) * panel_bytes(kernel, block, !operand) +
                     (double)(ago * tiling->l1_m * tiling->l1_n) * written_bytes(kernel);
    return hone_evicted(kernel->chip, MAX(between, wave_bytes));
}

struct tally {
    const struct hone_sim_kernel *kernel;
    const struct hone_contention *contention;
    double ns;
};

static void count_load(void *context, const struct hone_step *step)
{
    struct tally *tally = context;
    if (step->pipe == HONE_PIPE_MTE2)
        tally->ns += hone_step_ns(tally->kernel, step, tally->contention);
}

/* How long a block keeps MTE2 busy. */
static double loading_ns(const struct hone_sim_kernel *kernel, struct hone_block block,
                         const struct hone_contention *contention)
{
    struct tally tally = { kernel, contention, 0 };
    struct hone_visitor visitor = { .visit = count_load, .context = &tally };
    block.first_tile = 0;
    if (block.tiles > 1) {
        hone_visit_tiles(kernel, &block, 0, 1, &visitor);
        tally.ns *= (double)(block.tiles - 1);
    }
    if (block.tiles)
        hone_visit_tiles(kernel, &block, block.tiles - 1, block.tiles, &visitor);
    return tally.ns;
}

/* Slows all loads alike until the wave's traffic fits in `floor_ns`. A core with a small block goes on to its next
 * one and keeps asking, except in the last wave, which leaves the bandwidth to the largest. */
static double stretch_to(const struct hone_sim_kernel *kernel, const struct hone_block *blocks, size_t count,
                         const struct hone_contention *contention, double floor_ns)
{
    double each[HONE_MAX_CORES], longest = 0, total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t like = 0;
        while (!hone_same_shape(&blocks[like], &blocks[i]))
            like++;
        each[i] = like < i ? each[like] : loading_ns(kernel, blocks[i], contention);
        longest = MAX(longest, each[i]);
        total += each[i];
    }
    if (total == 0)
        return 1;
    bool last = blocks[count - 1].task + 1 == kernel->block_count;
    return MAX(1, floor_ns / (last ? longest : total / (double)count));
}

static bool first_in_wave(const struct hone_sim_kernel *kernel, const struct hone_block *blocks, size_t i,
                          unsigned operand)
{
    size_t ago = last_use(kernel, &blocks[i], operand);
    return !ago || ago > i;
}

/* The share of a panel for which the first of its `readers` waits on HBM, holding the others up. Where cores start at
 * different tiles, the one furthest on is spared only the tiles that the others began with. */
static double leader_share(const struct hone_sim_kernel *kernel, const struct hone_block *block, unsigned operand,
                           double readers, double tiles)
{
    double spacing = operand == kernel->tiling.swizzle_dir ? (double)block->lanes : 1;
    if (!kernel->native->policy.preload)
        return 1;
    return MAX(1 / MIN(readers, tiles), 1 - (readers - 1) * spacing / tiles);
}

struct hone_contention hone_wave_contention(const struct hone_sim_kernel *kernel, const struct hone_block *blocks,
                                            size_t count)
{
    struct hone_contention contention = { .stretch = 1 };
    double read[2] = { 0 }, distinct[2] = { 0 }, fetched[2] = { 0 }, written = 0, tiles = 1;
    for (size_t i = 0; i < count; i++) {
        written += (double)(blocks[i].rows * blocks[i].cols) * written_bytes(kernel);
        tiles = MAX(tiles, (double)blocks[i].tiles);
        for (unsigned operand = 0; operand < 2; operand++) {
            read[operand] += panel_bytes(kernel, &blocks[i], operand);
            if (first_in_wave(kernel, blocks, i, operand))
                distinct[operand] += panel_bytes(kernel, &blocks[i], operand);
        }
    }
    for (unsigned operand = 0; operand < 2 && read[operand] > 0; operand++) {
        for (size_t i = 0; i < count; i++)
            if (first_in_wave(kernel, blocks, i, operand))
                fetched[operand] += panel_bytes(kernel, &blocks[i], operand) *
                                    miss_chance(kernel, &blocks[i], operand, distinct[0] + distinct[1] + written);
        contention.fetching[operand] = fetched[operand] / read[operand];
        contention.waiting[operand] = fetched[operand] / distinct[operand] *
                                      leader_share(kernel, blocks, operand, read[operand] / distinct[operand], tiles);
    }
    double spilt = written * spilling(kernel);
    double besides = written / written_bytes(kernel) * epilogue_bytes(kernel);
    double floor_ns = MAX((fetched[0] + fetched[1] + spilt + besides) / kernel->chip->hbm_gb_s,
                          (read[0] + read[1] + written + besides) / kernel->chip->l2_gb_s);
    contention.stretch = stretch_to(kernel, blocks, count, &contention, floor_ns);
    return contention;
}
