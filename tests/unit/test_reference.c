/* The GEMM references against plain loops, and the samples that stand for large problems. */
#include "core/random.h"
#include "ops/reference.h"
#include "tests/support/test.h"

#include <math.h>

#define UNTOUCHED 0x7f /* in every byte of padding: a NaN in fp16, and too large to go unnoticed in the rest */
#define GROUPS 4

static uint64_t seed;

struct operand {
    struct hone_matrix matrix;
    size_t pitch, capacity, bytes;
    void *data;
};

static size_t index_of(const struct operand *operand, size_t copy, size_t i, size_t j)
{
    if (operand->pitch)
        return copy * operand->capacity +
               (operand->matrix.tensor.layout == HONE_ROW ? i * operand->pitch + j : j * operand->pitch + i);
    return copy * operand->capacity + hone_row_offset(operand->matrix, i) + hone_col_offset(operand->matrix, j);
}

static double get(const struct operand *operand, size_t copy, size_t i, size_t j)
{
    double value;
    hone_dtype_load(operand->matrix.tensor.dtype, operand->data, index_of(operand, copy, i, j), 1, &value);
    return value;
}

static void put(struct operand *operand, size_t copy, size_t i, size_t j, double value)
{
    hone_dtype_store(operand->matrix.tensor.dtype, operand->data, index_of(operand, copy, i, j), 1, &value);
}

static struct operand blank(struct hone_matrix matrix, size_t pitch, size_t copies)
{
    struct operand operand = { .matrix = matrix, .pitch = pitch };
    assert_true(hone_matrix_capacity(matrix, &operand.capacity));
    if (pitch)
        operand.capacity = pitch * (matrix.tensor.layout == HONE_ROW ? matrix.rows : matrix.cols);
    operand.bytes = copies * operand.capacity * hone_dtypes[matrix.tensor.dtype].size;
    operand.data = memset(kept_memory(operand.bytes), UNTOUCHED, operand.bytes);
    return operand;
}

/* Integers cover their whole range. Floats have few bits, so that no sum depends on its order. */
static struct operand drawn(struct hone_matrix matrix, size_t pitch, size_t copies)
{
    const struct hone_dtype_info *info = &hone_dtypes[matrix.tensor.dtype];
    struct operand operand = blank(matrix, pitch, copies);
    for (size_t i = 0; i < copies * matrix.rows * matrix.cols; i++) {
        double byte = (double)hone_random_below(&seed, 256);
        put(&operand, i / matrix.cols / matrix.rows, i / matrix.cols % matrix.rows, i % matrix.cols,
            info->epsilon > 0 ? byte / 128 - 1 : byte + info->min);
    }
    return operand;
}

static struct hone_gemm gemm_of(enum hone_gemm_subkind subkind, size_t m, size_t n, size_t k)
{
    static size_t ends[GROUPS];
    struct hone_gemm gemm = {
        subkind,          m,         n, k, { .rows = m, .cols = k }, { .rows = k, .cols = n }, { .rows = m, .cols = n },
        .group_count = 1, .alpha = 1
    };
    size_t total = subkind == HONE_GEMM_GROUPED ? k : m;
    if (subkind == HONE_GEMM_GROUPED || subkind == HONE_GEMM_SLICE_M) {
        gemm.group_count = GROUPS;
        gemm.group_ends = memcpy(ends, (size_t[GROUPS]){ 0, total / 5, total * 3 / 4, total }, sizeof ends);
    }
    if (subkind == HONE_GEMM_BATCHED)
        gemm.group_count = GROUPS;
    return gemm;
}

/* C is read only if beta asks for it, and an int32 one wraps around. */
static double scale_and_add(const struct hone_gemm *gemm, double product, double old)
{
    if (gemm->c.tensor.dtype != HONE_INT32)
        return gemm->alpha * product + (gemm->beta != 0 ? gemm->beta * old : 0);
    int64_t sum = (int64_t)gemm->alpha * (int64_t)product + (int64_t)gemm->beta * (int64_t)old;
    return (int32_t)(uint32_t)sum;
}

static void multiply_plainly(const struct hone_gemm *gemm, const struct operand *inputs, struct operand *c)
{
    bool splits_k = gemm->subkind == HONE_GEMM_GROUPED, splits_m = gemm->subkind == HONE_GEMM_SLICE_M;
    bool batched = gemm->subkind == HONE_GEMM_BATCHED;
    for (size_t g = 0, from = 0; g < gemm->group_count; g++) {
        size_t to = gemm->group_ends ? gemm->group_ends[g] : 0;
        size_t of_a = batched ? g : 0, of_b = batched || splits_m ? g : 0, of_c = batched || splits_k ? g : 0;
        for (size_t i = splits_m ? from : 0; i < (splits_m ? to : gemm->m); i++) {
            for (size_t j = 0; j < gemm->n; j++) {
                double x = 0;
                for (size_t l = splits_k ? from : 0; l < (splits_k ? to : gemm->k); l++)
                    x += get(&inputs[HONE_GEMM_A], of_a, i, l) * get(&inputs[HONE_GEMM_B], of_b, l, j);
                x = scale_and_add(gemm, x, get(c, of_c, i, j));
                if (gemm->subkind == HONE_GEMM_QUANT)
                    x = x * get(&inputs[HONE_GEMM_SCALE], 0, 0, j) * get(&inputs[HONE_GEMM_TOKEN_SCALE], 0, 0, i);
                if (gemm->subkind == HONE_GEMM_GELU)
                    x /= 1 + exp(-1.595769 * (x + 0.044715 * pow(x, 3)));
                put(c, of_c, i, j, x);
            }
        }
        from = to;
    }
}

static void assert_agrees(const struct hone_gemm *gemm)
{
    const struct hone_tensor scales = { HONE_FP16, HONE_ROW };
    size_t batch = gemm->subkind == HONE_GEMM_BATCHED ? GROUPS : 1;
    size_t outputs = gemm->subkind == HONE_GEMM_GROUPED ? GROUPS : batch;
    struct operand args[] = {
        drawn(gemm->a, gemm->pitches[HONE_GEMM_A], batch),
        drawn(gemm->b, gemm->pitches[HONE_GEMM_B], gemm->subkind == HONE_GEMM_SLICE_M ? GROUPS : batch),
        (gemm->beta != 0 ? drawn : blank)(gemm->c, gemm->pitches[HONE_GEMM_C], outputs),
        drawn((struct hone_matrix){ scales, 1, gemm->n }, 0, 1),
        drawn((struct hone_matrix){ scales, 1, gemm->m }, 0, 1),
    };
    struct operand want = args[HONE_GEMM_C];
    want.data = memcpy(kept_memory(want.bytes), want.data, want.bytes);
    struct hone_host_call call = { .outputs[HONE_GEMM_C] = args[HONE_GEMM_C].data };
    struct hone_error err;
    for (size_t i = 0; i < HONE_COUNT(args); i++)
        call.inputs[i] = args[i].data;
    assert_int_equal(hone_gemm_compute(gemm, &call, &err), HONE_OK);
    assert_true(call.magnitude < 1e6 * fmax(1, fabs(gemm->alpha)) + 0x1p32 * fabs(gemm->beta) && call.reduction > 0);
    multiply_plainly(gemm, args, &want);

    enum hone_dtype dtype = gemm->c.tensor.dtype;
    for (size_t i = 0, size = hone_dtypes[dtype].size; i < want.bytes / size; i++) {
        double got, wanted;
        if (memcmp((char *)args[HONE_GEMM_C].data + i * size, (char *)want.data + i * size, size) == 0)
            continue;
        hone_dtype_load(dtype, args[HONE_GEMM_C].data, i, 1, &got);
        hone_dtype_load(dtype, want.data, i, 1, &wanted);
        if (!(fabs(got - wanted) <= (gemm->subkind == HONE_GEMM_GELU) * hone_dtypes[dtype].epsilon * fabs(wanted)))
            give_up("subkind %d, %s x %s = %s: C[%zu] is %g, not %g", gemm->subkind,
                    hone_tensor_format(gemm->a.tensor).text, hone_tensor_format(gemm->b.tensor).text,
                    hone_tensor_format(gemm->c.tensor).text, i, got, wanted);
    }
    release_kept(NULL);
}

static void draw_tensors(struct hone_gemm *gemm, unsigned turn)
{
    static const enum hone_dtype dtypes[][2] = { { HONE_INT8, HONE_INT32 }, { HONE_U8, HONE_INT32 },
                                                 { HONE_FP16, HONE_FP16 },  { HONE_BF16, HONE_BF16 },
                                                 { HONE_FP32, HONE_FP32 },  { HONE_FP16, HONE_FP32 } };
    const enum hone_dtype *pair = dtypes[gemm->subkind == HONE_GEMM_GELU ? 2 + turn % 4 : turn % HONE_COUNT(dtypes)];
    bool quant = gemm->subkind == HONE_GEMM_QUANT;
    gemm->a.tensor =
        (struct hone_tensor){ quant ? HONE_INT8 : pair[0], hone_random_below(&seed, HONE_DENSE_LAYOUT_COUNT) };
    gemm->b.tensor = (struct hone_tensor){ gemm->a.tensor.dtype, hone_random_below(&seed, HONE_DENSE_LAYOUT_COUNT) };
    gemm->c.tensor = (struct hone_tensor){ quant ? HONE_FP16 : pair[1], turn % HONE_DENSE_LAYOUT_COUNT };
}

static void every_subkind_dtype_and_layout_agrees_with_plain_loops(void **state)
{
    for (enum hone_gemm_subkind subkind = 0; subkind < HONE_GEMM_SUBKIND_COUNT; subkind++) {
        for (unsigned turn = 0; turn < 24; turn++) {
            size_t m = 1 + hone_random_below(&seed, 36), n = 1 + hone_random_below(&seed, 36);
            struct hone_gemm gemm = gemm_of(subkind, m, n, 1 + hone_random_below(&seed, 40));
            draw_tensors(&gemm, turn);
            assert_agrees(&gemm);
        }
    }
}

static void factors_and_leading_dimensions_agree_with_plain_loops(void **state)
{
    static const double reals[] = { 0, 1, -0.75, 2.5 }, wholes[] = { 0, 1, -3, 1 << 24 };
    for (unsigned turn = 0; turn < 48 * HONE_GEMM_SUBKIND_COUNT; turn++) {
        size_t sizes[3];
        for (size_t i = 0; i < HONE_COUNT(sizes); i++)
            sizes[i] = turn % 24 == i ? 1100 : 1 + hone_random_below(&seed, 9);
        struct hone_gemm gemm = gemm_of(turn % HONE_GEMM_SUBKIND_COUNT, sizes[0], sizes[1], sizes[2]);
        struct hone_matrix *matrices[] = { &gemm.a, &gemm.b, &gemm.c };
        draw_tensors(&gemm, turn / HONE_GEMM_SUBKIND_COUNT);
        for (size_t i = 0; i < HONE_COUNT(matrices); i++) {
            bool by_row = hone_random_below(&seed, 2);
            size_t padding = hone_random_below(&seed, 4);
            matrices[i]->tensor.layout = by_row ? HONE_ROW : HONE_COLUMN;
            gemm.pitches[i] = padding ? (by_row ? matrices[i]->cols : matrices[i]->rows) + padding : 0;
        }
        const double *factors = gemm.c.tensor.dtype == HONE_INT32 ? wholes : reals;
        gemm.alpha = factors[hone_random_below(&seed, HONE_COUNT(reals))];
        gemm.beta = factors[hone_random_below(&seed, HONE_COUNT(reals))];
        assert_agrees(&gemm);
    }
}

static void long_sides_span_panels_and_padded_blocks(void **state)
{
    for (unsigned turn = 0; turn < 3 * HONE_GEMM_SUBKIND_COUNT; turn++) {
        size_t sizes[] = { 3, 3, 3 };
        sizes[turn / HONE_GEMM_SUBKIND_COUNT] = 2100;
        struct hone_gemm gemm = gemm_of(turn % HONE_GEMM_SUBKIND_COUNT, sizes[0], sizes[1], sizes[2]);
        draw_tensors(&gemm, turn);
        assert_agrees(&gemm);
    }
}

static bool has_element(const struct hone_sample *sample, size_t group, size_t row, size_t col)
{
    return hone_sample_touches(sample, (struct hone_window){ group, row, col, 1, 1 });
}

static void a_sample_has_corners_edges_and_outer_groups(void **state)
{
    static struct hone_sample sample;
    struct hone_gemm gemm = gemm_of(HONE_GEMM_BASIC, 1024, 1024, 1024);
    hone_sample_choose(&gemm, &sample);
    assert_int_equal(sample.window_count, 0);

    gemm = gemm_of(HONE_GEMM_BASIC, 4100, 4100, 1000);
    hone_sample_choose(&gemm, &sample);
    for (size_t i = 0; i < 9; i++)
        assert_true(has_element(&sample, 0, i / 3 * 4099 / 2, i % 3 * 4099 / 2));
    assert_false(has_element(&sample, 0, 1000, 1000));

    gemm = gemm_of(HONE_GEMM_GROUPED, 4100, 7, 1 << 22);
    hone_sample_choose(&gemm, &sample);
    for (size_t group = 0; group < GROUPS; group++)
        assert_true(has_element(&sample, group, 0, 0) && has_element(&sample, group, 4099, 6));

    gemm = gemm_of(HONE_GEMM_SLICE_M, 4100, 4100, 1000);
    hone_sample_choose(&gemm, &sample);
    assert_true(has_element(&sample, 1, 0, 0) && has_element(&sample, GROUPS - 1, 4099, 4099));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_subkind_dtype_and_layout_agrees_with_plain_loops),
        cmocka_unit_test(factors_and_leading_dimensions_agree_with_plain_loops),
        cmocka_unit_test(long_sides_span_panels_and_padded_blocks),
        cmocka_unit_test(a_sample_has_corners_edges_and_outer_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
