#include "core/matrix.h"
#include "tests/support/test.h"

static size_t offset_of(struct hone_matrix matrix, size_t i, size_t j)
{
    return hone_row_offset(matrix, i) + hone_col_offset(matrix, j);
}

static size_t capacity_of(struct hone_matrix matrix)
{
    size_t capacity = 0;
    assert_true(hone_matrix_capacity(matrix, &capacity));
    return capacity;
}

/* Element (18, 35) of a 40 x 50 matrix of fp16, by CATLASS's formulas. */
static void offsets_are_those_of_catlass(void **state)
{
    static const struct {
        enum hone_layout layout;
        size_t offset, capacity;
    } cases[] = {
        { HONE_ROW, 935, 2000 },    { HONE_COLUMN, 1418, 2000 }, { HONE_ZN, 1827, 48 * 64 },
        { HONE_NZ, 1586, 48 * 64 }, { HONE_ZZ, 1571, 48 * 64 },  { HONE_NN, 1842, 48 * 64 },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        struct hone_matrix matrix = { { HONE_FP16, cases[i].layout }, 40, 50 };
        assert_int_equal(offset_of(matrix, 18, 35), cases[i].offset);
        assert_int_equal(capacity_of(matrix), cases[i].capacity);
    }
}

/* The matrix is 3 x 2 blocks of 128 x 256, and the element is (2, 3) of block (1, 1). */
static void padded_layouts_go_block_by_block(void **state)
{
    struct hone_matrix rows = { { HONE_FP16, HONE_PADDED_ROW }, 300, 400 };
    struct hone_matrix columns = { { HONE_FP16, HONE_PADDED_COLUMN }, 300, 400 };
    assert_int_equal(offset_of(rows, 130, 259), 128 * 512 + 128 * 256 + 2 * 256 + 3);
    assert_int_equal(offset_of(columns, 130, 259), 256 * 384 + 128 * 256 + 3 * 128 + 2);
    assert_int_equal(capacity_of(rows), 384 * 512);
    assert_int_equal(capacity_of(columns), 384 * 512);
}

static void a_fractal_is_32_bytes_wide(void **state)
{
    assert_int_equal(offset_of((struct hone_matrix){ { HONE_INT8, HONE_ZN }, 40, 50 }, 18, 35), 32 * 48 + 18 * 32 + 3);
    assert_int_equal(offset_of((struct hone_matrix){ { HONE_FP32, HONE_ZN }, 40, 50 }, 18, 35), 32 * 48 + 18 * 8 + 3);
    assert_int_equal(capacity_of((struct hone_matrix){ { HONE_FP32, HONE_NZ }, 40, 50 }), 40 * 64);
}

static void check_places(struct hone_matrix matrix)
{
    size_t capacity = capacity_of(matrix);
    bool *taken = kept_memory(capacity);
    memset(taken, 0, capacity);
    for (size_t i = 0; i < matrix.rows; i++) {
        for (size_t j = 0; j < matrix.cols; j++) {
            size_t at = offset_of(matrix, i, j);
            assert_true(at < capacity && !taken[at]);
            taken[at] = true;
        }
    }
}

static void every_element_has_a_place_of_its_own(void **state)
{
    static const enum hone_dtype dtypes[] = { HONE_INT8, HONE_FP16, HONE_FP32 };
    for (size_t d = 0; d < HONE_COUNT(dtypes); d++)
        for (enum hone_layout layout = 0; layout < HONE_DENSE_LAYOUT_COUNT; layout++)
            check_places((struct hone_matrix){ { dtypes[d], layout }, 131, 261 });
}

static void a_capacity_beyond_63_bits_is_refused(void **state)
{
    size_t capacity, side = (size_t)1 << 32;
    for (enum hone_layout layout = 0; layout < HONE_DENSE_LAYOUT_COUNT; layout++)
        assert_false(hone_matrix_capacity((struct hone_matrix){ { HONE_FP16, layout }, side, side }, &capacity));
}

static void a_broadcast_matrix_stores_one_row_column_or_value(void **state)
{
    static const struct {
        enum hone_layout layout;
        size_t offset, capacity;
    } cases[] = { { HONE_SCALAR, 0, 1 }, { HONE_ROW_VECTOR, 35, 50 }, { HONE_COLUMN_VECTOR, 18, 40 } };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        struct hone_matrix matrix = { { HONE_FP32, cases[i].layout }, 40, 50 };
        assert_true(offset_of(matrix, 18, 35) == cases[i].offset && capacity_of(matrix) == cases[i].capacity);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(offsets_are_those_of_catlass),
        cmocka_unit_test(padded_layouts_go_block_by_block),
        cmocka_unit_test(a_fractal_is_32_bytes_wide),
        cmocka_unit_test_teardown(every_element_has_a_place_of_its_own, release_kept),
        cmocka_unit_test(a_capacity_beyond_63_bits_is_refused),
        cmocka_unit_test(a_broadcast_matrix_stores_one_row_column_or_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
