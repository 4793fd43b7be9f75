/* Element types: their names, and conversion to and from double. */
#include "core/tensor.h"
#include "tests/support/test.h"

#include <math.h>

static const enum hone_dtype halves[] = { HONE_FP16, HONE_BF16 };

static double from_bits(enum hone_dtype dtype, unsigned bits)
{
    double value;
    hone_dtype_load(dtype, &(uint16_t){ (uint16_t)bits }, 0, 1, &value);
    return value;
}

static unsigned to_bits(enum hone_dtype dtype, double value)
{
    uint16_t bits;
    hone_dtype_store(dtype, &bits, 0, 1, &value);
    return bits;
}

static double through(enum hone_dtype dtype, double value)
{
    _Alignas(8) unsigned char room[8];
    hone_dtype_store(dtype, room, 0, 1, &value);
    hone_dtype_load(dtype, room, 0, 1, &value);
    return value;
}

static void known_patterns_have_their_values(void **state)
{
    assert_true(from_bits(HONE_FP16, 0x3c00) == 1 && from_bits(HONE_FP16, 0xc500) == -5);
    assert_true(from_bits(HONE_FP16, 0x0001) == 0x1p-24 && from_bits(HONE_FP16, 0x7bff) == 65504);
    assert_true(from_bits(HONE_BF16, 0x3f80) == 1 && from_bits(HONE_BF16, 0xc0a0) == -5);
    assert_int_equal(to_bits(HONE_FP16, 65519.9999999), 0x7bff);
    assert_int_equal(to_bits(HONE_FP16, 65520), 0x7c00);
    assert_int_equal(to_bits(HONE_FP16, -1e-300), 0x8000);
    assert_int_equal(to_bits(HONE_BF16, -1e300), 0xff80);
}

static void every_16_bit_pattern_survives_a_round_trip(void **state)
{
    for (size_t h = 0; h < HONE_COUNT(halves); h++) {
        for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
            double value = from_bits(halves[h], bits);
            if (isnan(value))
                assert_true(isnan(through(halves[h], value)));
            else
                assert_int_equal(to_bits(halves[h], value), bits);
        }
    }
}

static void rounding_is_to_nearest_and_ties_go_to_even(void **state)
{
    for (size_t h = 0; h < HONE_COUNT(halves); h++) {
        for (unsigned bits = 0; isfinite(from_bits(halves[h], bits + 1)); bits++) {
            double middle = (from_bits(halves[h], bits) + from_bits(halves[h], bits + 1)) / 2;
            assert_int_equal(to_bits(halves[h], nextafter(middle, 0)), bits);
            assert_int_equal(to_bits(halves[h], middle), bits + (bits & 1));
            assert_int_equal(to_bits(halves[h], -nextafter(middle, INFINITY)), 0x8000 | (bits + 1));
        }
    }
}

static void the_table_describes_each_type(void **state)
{
    for (enum hone_dtype dtype = 0; dtype < HONE_DTYPE_COUNT; dtype++) {
        const struct hone_dtype_info *info = &hone_dtypes[dtype];
        assert_true(through(dtype, info->min) == info->min && through(dtype, info->max) == info->max);
        if (info->epsilon > 0)
            assert_true(through(dtype, 1 + info->epsilon) > 1 && through(dtype, 1 + info->epsilon / 2) == 1);
        else if (dtype != HONE_BOOL8)
            assert_true(through(dtype, 1e30) == info->max && through(dtype, -INFINITY) == info->min &&
                        through(dtype, 2.5) == 2 && through(dtype, 2.6) == 3 && through(dtype, NAN) == 0);
    }
}

static void only_the_named_elements_are_written(void **state)
{
    for (enum hone_dtype dtype = 0; dtype < HONE_DTYPE_COUNT; dtype++) {
        _Alignas(8) unsigned char room[4 * 8] = { 0 };
        double values[4];
        hone_dtype_store(dtype, room, 1, 2, (double[]){ 1, 1 });
        hone_dtype_load(dtype, room, 0, 4, values);
        assert_true(values[0] == 0 && values[1] == 1 && values[2] == 1 && values[3] == 0);
    }
}

static void tensors_are_read_in_any_spelling(void **state)
{
    struct hone_tensor tensor = { HONE_FP32, HONE_COLUMN };
    struct hone_error err;
    assert_int_equal(hone_tensor_parse("Half", &tensor, &err), HONE_OK);
    assert_string_equal(hone_tensor_format(tensor).text, "fp16:column");
    assert_int_equal(hone_tensor_parse("float64:ZN", &tensor, &err), HONE_OK);
    assert_string_equal(hone_tensor_format(tensor).text, "fp64:zN");
    assert_int_equal(hone_tensor_parse("fp33:row", &tensor, &err), HONE_INVALID);
    assert_contains(err.message, "unknown dtype 'fp33'; did you mean 'fp32'?");
    assert_int_equal(hone_tensor_parse("fp32:colum", &tensor, &err), HONE_INVALID);
    assert_contains(err.message, "did you mean 'column'?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_patterns_have_their_values),
        cmocka_unit_test(every_16_bit_pattern_survives_a_round_trip),
        cmocka_unit_test(rounding_is_to_nearest_and_ties_go_to_even),
        cmocka_unit_test(the_table_describes_each_type),
        cmocka_unit_test(only_the_named_elements_are_written),
        cmocka_unit_test(tensors_are_read_in_any_spelling),
    };
    return cmocka_run_group_tests_name("dtype", tests, NULL, NULL);
}
