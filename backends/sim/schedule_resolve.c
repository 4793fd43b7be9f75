/* From a native kernel's name and a tiling to the places of its buffers, or the reason that it cannot run. */
#include "backends/sim/schedule_stages.h"

#include <string.h>
#include <sys/param.h>

#define VECTOR_ELEMENTS 8192

/* The quantised kernel is built with two stages of L0A, although its default space is pruned as if it had four. */
static const struct hone_native natives[] = {
    { "basic", HONE_GEMM_BASIC, { 2, false }, { false, false }, HONE_EPILOGUE_NONE },
    { "optimized", HONE_GEMM_OPTIMIZED, { 2, true }, { false, false }, HONE_EPILOGUE_NONE },
    { "optimized_pad_a", HONE_GEMM_OPTIMIZED, { 2, true }, { true, false }, HONE_EPILOGUE_NONE },
    { "optimized_pad_b", HONE_GEMM_OPTIMIZED, { 2, true }, { false, true }, HONE_EPILOGUE_NONE },
    { "optimized_pad_ab", HONE_GEMM_OPTIMIZED, { 2, true }, { true, true }, HONE_EPILOGUE_NONE },
    { "grouped", HONE_GEMM_GROUPED, { 4, true }, { false, false }, HONE_EPILOGUE_NONE },
    { "grouped_slice_m", HONE_GEMM_SLICE_M, { 4, true }, { false, false }, HONE_EPILOGUE_NONE },
    { "quant", HONE_GEMM_QUANT, { 2, true }, { false, false }, HONE_EPILOGUE_DEQUANTIZE },
    { "gelu", HONE_GEMM_GELU, { 2, false }, { false, false }, HONE_EPILOGUE_GELU },
};

static enum hone_status find_native(const char *name, struct hone_sim_kernel *kernel, struct hone_error *err)
{
    const char *names[HONE_COUNT(natives)];
    for (size_t i = 0; i < HONE_COUNT(natives); i++)
        names[i] = natives[i].name;
    int at = hone_name_index(name, names, HONE_COUNT(names));
    if (at < 0)
        return hone_fail(err, HONE_UNSUPPORTED, "there is no native kernel '%s'; %s", name,
                         hone_suggest(name, names, HONE_COUNT(names)).text);
    kernel->native = &natives[at];
    kernel->epilogue = natives[at].epilogue;
    if (natives[at].subkind != kernel->gemm.subkind)
        return hone_fail(err, HONE_UNSUPPORTED, "the native kernel '%s' computes another subkind", name);
    return HONE_OK;
}

static enum hone_status choose_accumulator(struct hone_sim_kernel *kernel, struct hone_error *err)
{
    enum hone_dtype a = kernel->gemm.a.tensor.dtype, b = kernel->gemm.b.tensor.dtype;
    bool whole = (a == HONE_INT8 || a == HONE_U8) && (b == HONE_INT8 || b == HONE_U8);
    if (!whole && (a != b || (a != HONE_FP16 && a != HONE_BF16 && a != HONE_FP32)))
        return hone_fail(err, HONE_UNSUPPORTED,
                         "the cube cannot multiply %s by %s; use int8 or u8 for each, or one of fp16, bf16 and fp32 "
                         "for both",
                         hone_dtypes[a].name, hone_dtypes[b].name);
    kernel->accumulator = whole ? HONE_INT32 : HONE_FP32;
    return HONE_OK;
}

static enum hone_status check_alignment(const struct hone_sim_kernel *kernel, struct hone_error *err)
{
    const struct hone_tiling *tiling = &kernel->tiling;
    const size_t sides[] = { tiling->l1_m, tiling->l1_n, tiling->l1_k, tiling->l0_k };
    size_t unit = HONE_FRACTAL_SIDE;
    if (!kernel->native->policy.preload)
        unit = MAX(unit, HONE_FRACTAL_BYTES / hone_element_size(kernel->gemm.a));
    for (size_t i = 0; i < HONE_COUNT(sides); i++)
        if (sides[i] == 0 || sides[i] % unit != 0 || sides[i] > HONE_LARGEST_PARAMETER)
            return hone_fail(err, HONE_UNSUPPORTED, "%s=%zu must be a multiple of %zu, from %zu to %zu",
                             hone_tiling_names[i], sides[i], unit, unit, HONE_LARGEST_PARAMETER);
    if (tiling->l0_k > tiling->l1_k)
        return hone_fail(err, HONE_UNSUPPORTED, "l0_k=%zu exceeds l1_k=%zu", tiling->l0_k, tiling->l1_k);
    if (tiling->swizzle_offset == 0 || tiling->swizzle_offset > HONE_LARGEST_PARAMETER)
        return hone_fail(err, HONE_UNSUPPORTED, "swizzle_offset=%zu must be from 1 to %zu", tiling->swizzle_offset,
                         HONE_LARGEST_PARAMETER);
    if (tiling->swizzle_dir > 1)
        return hone_fail(err, HONE_UNSUPPORTED, "swizzle_dir=%zu must be 0 or 1", tiling->swizzle_dir);
    return HONE_OK;
}

static size_t bytes_of(struct hone_matrix matrix)
{
    size_t capacity = 0;
    hone_matrix_capacity(matrix, &capacity);
    return capacity * hone_element_size(matrix);
}

/* Neither MTE2 nor a vector core transposes a fractal. */
static enum hone_layout fractal_layout(struct hone_matrix matrix)
{
    return hone_runs_along_rows(matrix.tensor.layout) ? HONE_ZN : HONE_NZ;
}

static void place_operand(struct hone_sim_kernel *kernel, unsigned operand)
{
    const struct hone_tiling *tiling = &kernel->tiling;
    struct hone_matrix whole = operand ? kernel->gemm.b : kernel->gemm.a;
    struct hone_tensor fractal = { whole.tensor.dtype, fractal_layout(whole) };
    struct hone_matrix l1 = { fractal, tiling->l1_m, tiling->l1_k };
    struct hone_matrix l0 = { { fractal.dtype, HONE_ZZ }, tiling->l1_m, tiling->l0_k };
    if (operand) {
        l1 = (struct hone_matrix){ fractal, tiling->l1_k, tiling->l1_n };
        l0 = (struct hone_matrix){ { fractal.dtype, HONE_NZ }, tiling->l0_k, tiling->l1_n };
    }
    kernel->l1_stride[operand] = bytes_of(l1);
    kernel->l0_stride[operand] = bytes_of(l0);
    kernel->l1[operand] = (struct hone_sim_place){ .memory = HONE_IN_L1, .stage = HONE_STAGE_L1A, .matrix = l1 };
    kernel->l0[operand] = (struct hone_sim_place){ .memory = HONE_IN_L0A, .stage = HONE_STAGE_L0A, .matrix = l0 };
    kernel->operands[operand] = (struct hone_sim_place){ .memory = operand ? HONE_IN_B : HONE_IN_A, .matrix = whole };
    if (operand) {
        kernel->l1[1].stage = HONE_STAGE_L1B;
        kernel->l1[1].offset = 2 * kernel->l1_stride[0];
        kernel->l0[1].stage = HONE_STAGE_L0B;
        kernel->l0[1].memory = HONE_IN_L0B;
    }
    if (!kernel->native->repack[operand])
        return;
    struct hone_piece full = hone_full_piece(whole);
    kernel->piece_count[operand] = howmany(whole.rows, full.rows) * howmany(whole.cols, full.cols);
    whole.tensor = fractal;
    kernel->operands[operand] =
        (struct hone_sim_place){ .memory = HONE_IN_WORKSPACE, .offset = kernel->workspace_bytes, .matrix = whole };
    kernel->workspace_bytes += bytes_of(whole);
}

static void place_output(struct hone_sim_kernel *kernel)
{
    const struct hone_tiling *tiling = &kernel->tiling;
    struct hone_matrix tile = { { kernel->accumulator, HONE_ZN }, tiling->l1_m, tiling->l1_n };
    kernel->l0c = (struct hone_sim_place){ .memory = HONE_IN_L0C, .stage = HONE_STAGE_L0C, .matrix = tile };
    kernel->vector_rows = MAX(1, MIN(VECTOR_ELEMENTS / tiling->l1_n, tiling->l1_m / 4));
    if (kernel->epilogue == HONE_EPILOGUE_DEQUANTIZE)
        kernel->workspace_bytes = bytes_of(tile) * kernel->chip->cores * 2;
    else if (kernel->epilogue == HONE_EPILOGUE_GELU)
        kernel->workspace_bytes = kernel->gemm.m * kernel->gemm.n * hone_element_size(tile);
}

static size_t ub_need(const struct hone_sim_kernel *kernel)
{
    size_t staged = 2 * hone_ub_stage(kernel).bytes, half_tile = kernel->tiling.l1_m * kernel->tiling.l1_n / 2;
    if (kernel->epilogue == HONE_EPILOGUE_GELU) /* CATLASS holds a half tile: twice in fp32, once in fp16. */
        return MAX(staged, half_tile * (2 * 4 + 2));
    if (kernel->epilogue == HONE_EPILOGUE_DEQUANTIZE)
        return staged;
    return kernel->piece_count[0] || kernel->piece_count[1] ? 2 * HONE_PIECE_BYTES : 0;
}

static enum hone_status check_fit(const struct hone_sim_kernel *kernel, struct hone_error *err)
{
    const struct hone_chip *chip = kernel->chip;
    const struct hone_tiling *tiling = &kernel->tiling;
    const struct {
        const char *name;
        size_t need, size;
    } buffers[] = {
        { "L1", 2 * (kernel->l1_stride[0] + kernel->l1_stride[1]), chip->l1_bytes },
        { "L0A", kernel->native->policy.l0a_stages * kernel->l0_stride[0], chip->l0a_bytes },
        { "L0B", 2 * kernel->l0_stride[1], chip->l0b_bytes },
        { "L0C", bytes_of(kernel->l0c.matrix), chip->l0c_bytes },
        { "UB", ub_need(kernel), chip->ub_bytes },
    };
    for (size_t i = 0; i < HONE_COUNT(buffers); i++)
        if (buffers[i].need > buffers[i].size)
            return hone_fail(err, HONE_UNSUPPORTED,
                             "the tile %zux%zux%zu with l0_k=%zu does not fit %s: it needs %zu bytes, and %s has %zu",
                             tiling->l1_m, tiling->l1_n, tiling->l1_k, tiling->l0_k, buffers[i].name, buffers[i].need,
                             chip->name, buffers[i].size);
    return HONE_OK;
}

static enum hone_status check_size(const struct hone_gemm *gemm, struct hone_error *err)
{
    double m = (double)gemm->m, n = (double)gemm->n, k = (double)gemm->k;
    if (!gemm->m || !gemm->n || !gemm->k || (m * n + m * k + k * n) * (double)gemm->group_count > HONE_MOST_ELEMENTS)
        return hone_fail(err, HONE_UNSUPPORTED, "%zux%zux%zu is empty or too large to simulate", gemm->m, gemm->n,
                         gemm->k);
    return HONE_OK;
}

enum hone_status hone_sim_resolve(const struct hone_chip *chip, const char *native, const struct hone_gemm *gemm,
                                  struct hone_tiling tiling, struct hone_sim_kernel *kernel, struct hone_error *err)
{
    *kernel = (struct hone_sim_kernel){ .chip = chip, .gemm = *gemm, .tiling = tiling };
    HONE_TRY(find_native(native, kernel, err));
    HONE_TRY(choose_accumulator(kernel, err));
    HONE_TRY(check_size(gemm, err));
    HONE_TRY(check_alignment(kernel, err));
    place_operand(kernel, 0);
    place_operand(kernel, 1);
    place_output(kernel);
    HONE_TRY(check_fit(kernel, err));
    for (size_t group = 0; group < gemm->group_count; group++)
        kernel->block_count += hone_group_blocks(kernel, hone_gemm_group(gemm, group).rows);
    return HONE_OK;
}
