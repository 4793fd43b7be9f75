/* What the ranges of the fused reference let pass: every way in which right kernels differ, and no more. */
#include "backends/compare.h"
#include "backends/fill.h"
#include "core/random.h"
#include "ops/fused/reference_ranges.h"
#include "tests/support/fused_host.h"

#include <float.h>

#define LANES HONE_RANGE_LANES
#define ROUNDS 12
#define POINTS 16

static double draw_end(uint64_t *random)
{
    static const double edges[] = { 0, 1, -1, 2, -2, 3, -3, 100, -100, 1e30F, INFINITY, -INFINITY };
    uint64_t choice = hone_random_below(random, 3 * HONE_COUNT(edges));
    return choice < HONE_COUNT(edges) ? edges[choice] : (float)(3 * hone_random_normal(random));
}

static void draw_ranges(uint64_t *random, char takes, bool single, struct hone_ranges *ranges)
{
    for (size_t i = 0; i < LANES; i++) {
        double a = takes == 'm' ? (double)hone_random_below(random, 2) : draw_end(random);
        double b = single ? a : takes == 'm' ? (double)hone_random_below(random, 2) : draw_end(random);
        uint64_t kind = takes == 'm' ? 2 : hone_random_below(random, 30);
        ranges->low[i] = kind == 0 ? NAN : kind == 1 && !single ? -INFINITY : fmin(a, b);
        ranges->high[i] = kind <= !single ? NAN : fmax(a, b);
    }
}

static double draw_within(uint64_t *random, double low, double high, bool whole)
{
    if (isnan(low) || (isnan(high) && hone_random_below(random, 4) == 0))
        return NAN;
    double value = whole || hone_random_below(random, 2) ? rint(draw_end(random)) : draw_end(random);
    return fmin(fmax(value, low), high);
}

static void check_enclosure(const struct hone_call_kind *kind, uint64_t *random)
{
    static struct hone_ranges in[HONE_CALL_MAX_INPUTS], out;
    size_t count = strlen(kind->takes);
    for (size_t i = 0; i < count; i++)
        draw_ranges(random, kind->takes[i], hone_random_below(random, 4) == 0, &in[i]);
    hone_ranges_map(kind, (const struct hone_ranges *[]){ &in[0], &in[1], &in[2] }, LANES, &out);
    for (size_t point = 0; point < (size_t)POINTS * LANES; point++) {
        size_t lane = point % LANES;
        double values[HONE_CALL_MAX_INPUTS] = { 0 }, result, low = out.low[lane], high = out.high[lane];
        for (size_t i = 0; i < count; i++)
            values[i] = draw_within(random, in[i].low[lane], in[i].high[lane], kind->takes[i] == 'm');
        kind->host(1, (const double *[]){ &values[0], &values[1], &values[2] }, &result);
        if (isnan(result) ? !isnan(high) : !(low <= result) || result > high)
            give_up("%s(%g, %g, %g) is %g, outside %g to %g, from %g to %g and %g to %g; if it turns elsewhere than at "
                    "zero, add it to the turnings of reference_ranges.c",
                    kind->name, values[0], values[1], values[2], result, low, high, in[0].low[lane], in[0].high[lane],
                    in[1].low[lane], in[1].high[lane]);
    }
}

static void a_range_holds_the_result_of_any_inputs_in_theirs(void **state)
{
    uint64_t random = 1;
    for (const struct hone_call_kind *kind = hone_call_kinds; kind < hone_call_kinds + hone_call_kind_count; kind++)
        for (int round = 0; kind->role == HONE_CALL_MAP && round < ROUNDS; round++)
            check_enclosure(kind, &random);
}

static void right_results_pass_and_near_misses_do_not(void **state)
{
    static const struct {
        const char *why, *text, *tensors;
        double x, right[2], wrong[2];
    } cases[] = {
        { "a tie after rounding", "where(x / 3 * 3 > x, 5, 7)", "", 1, { 5, 7 }, { 4, 8 } },
        { "an exact tie", "where(x * 2 > x + x, 5, 7)", "", 1, { 7, 7 }, { 5, 6 } },
        { "near no tie", "where(x / 3 > 0.33333, 5, 7)", "", 1, { 5, 5 }, { 7, 6 } },
        { "equality in doubt", "where(exp(log(x)) == x, 5, 7)", "", 3, { 5, 7 }, { 4, 8 } },
        { "a fused multiply-add",
          "x * x - 1",
          "",
          1 + 0x1p-12,
          { 0x1p-11, 0x1p-11 + 0x1p-24 },
          { 0x1.002p-11 + 0x1p-22, 0 } },
        { "cancellation", "x + 1e6 - 1e6", "", 0.3F, { 0.3125, 0.3125 }, { 0.5, 0 } },
        { "ties to even", "x * 0.5", "y=int8", 5, { 2, 2 }, { 3, 1 } },
        { "saturation", "x * 100", "y=u8", 3, { 255, 255 }, { 44, 254 } },
        { "a cast near a tie", "x / 2", "y=int32", 5, { 2, 3 }, { 1, 4 } },
        { "one fp16 of all", "exp(x)", "y=fp16", 1, { 2.71875, 2.71875 }, { 2.716796875, 2.720703125 } },
        { "bf16 rounds", "x", "y=bf16", 1.006, { 1.0078125, 1.0078125 }, { 1, 1.015625 } },
        { "a cast on the way", "fp16(x) - x", "", 2049, { -1, -1 }, { 0, 1 } },
        { "a tiny output", "exp(x)", "", -70, { 3.9754497e-31, 3.9754502e-31 }, { 0, 3.9755e-31 } },
        { "underflow", "exp(x)", "", -90, { 0, 8.194e-40 }, { 1e-37, -1e-40 } },
        { "overflow on the way", "1 / (1 + exp(x))", "", 100, { 0, 3.7e-44 }, { 1e-37, NAN } },
        { "overflow in fp16", "x * x", "y=fp16", 300, { INFINITY, INFINITY }, { 65504, NAN } },
        { "NaN", "log(x)", "", -1, { NAN, -NAN }, { 0, -INFINITY } },
        { "NaN as an integer", "log(x)", "y=int8", -1, { 0, 0 }, { -128, 1 } },
        { "NaN left out", "where(x > 0, log(x), 2)", "", -1, { 2, 2 }, { NAN, 0 } },
        { "NaN in doubt, left out", "where(x > 5, sqrt(x / 3 * 3 - x), 2)", "", 1, { 2, 2 }, { NAN, 0 } },
        { "a square in doubt", "sqrt(square(x / 3 * 3 - x))", "", 1, { 0, 1e-7 }, { NAN, 1e-5 } },
        { "a pole", "1 / (x - x)", "", 1, { INFINITY, -INFINITY }, { NAN, NAN } },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        struct host_run *run = host_run_new(format("y = %s", cases[i].text), cases[i].tensors, 1, 1, 1);
        double low, high;
        host_set(run, "x", 0, 0, cases[i].x);
        host_run_evaluate(run);
        host_ends(run, "y", 0, 0, &low, &high);
        for (size_t j = 0; j < 2; j++)
            if (!host_accepts(run, "y", 0, 0, cases[i].right[j]) || host_accepts(run, "y", 0, 0, cases[i].wrong[j]))
                give_up("%s: %s gives %.9g to %.9g", cases[i].why, cases[i].text, low, high);
    }
}

static float sum_in_lanes(const struct host_run *run, size_t count, size_t lanes)
{
    float total = 0;
    for (size_t lane = 0; lane < lanes; lane++) {
        float part = 0;
        for (size_t j = lane; j < count; j += lanes)
            part += (float)host_get(run, "x", 0, j);
        total += part;
    }
    return total;
}

/* Equal terms round the same way again and again, which is the worst case. */
static void a_sum_passes_in_any_order_but_not_without_a_term(void **state)
{
    static const struct {
        double term;
        size_t cols;
    } sums[] = { { 0.1, 3000 }, { -1.3, 700 }, { 2, 300000 } };
    for (size_t s = 0; s < HONE_COUNT(sums); s++) {
        struct host_run *run = host_run_new("y = sum(x)", "y=fp32:column_vector", 1, sums[s].cols, 1);
        for (size_t j = 0; j < run->cols; j++)
            host_set(run, "x", 0, j, sums[s].term);
        host_run_evaluate(run);
        for (size_t lanes = 1; lanes <= 1024; lanes *= 4)
            assert_true(host_accepts(run, "y", 0, 0, sum_in_lanes(run, run->cols, lanes)));
        assert_false(host_accepts(run, "y", 0, 0, sum_in_lanes(run, run->cols - 1, 16)));
    }
}

/* In whole blocks, which have a quick test of their own, and in the rest. */
static size_t count_outside(enum hone_dtype dtype, size_t index, const double values[3], unsigned poisoned)
{
    static double arrays[3][700]; /* got, lower and upper */
    struct hone_comparison comparison = { .dtype = dtype, .poison = hone_poison(dtype, HONE_SET_RANDOM) };
    memset(arrays, 0, sizeof arrays);
    for (size_t i = 0; i < 3; i++) {
        hone_dtype_store(dtype, arrays[i], index, 1, &values[i]);
        if (poisoned >> i & 1)
            memcpy((char *)arrays[i] + index * hone_dtypes[dtype].size, &comparison.poison, hone_dtypes[dtype].size);
    }
    hone_compare_between(&comparison, arrays[0], arrays[1], arrays[2], HONE_COUNT(arrays[0]));
    return comparison.differing;
}

static void only_padding_may_hold_poison_and_it_must(void **state)
{
    enum { GOT = 1, ENDS = 6 };
    static const struct {
        double values[3];
        unsigned poisoned;
        size_t outside;
    } cases[] = {
        { { -2, -3, -1 }, 0, 0 },        { { -4, -3, -1 }, 0, 1 },          { { 1, -3, -1 }, 0, 1 },
        { { -0.0, 0, 1 }, 0, 0 },        { { NAN, -3, INFINITY }, 0, 1 },   { { -NAN, -INFINITY, 3 }, 0, 1 },
        { { -NAN, NAN, NAN }, 0, 0 },    { { INFINITY, NAN, NAN }, 0, 1 },  { { 0, NAN, NAN }, GOT, 1 },
        { { 5, -INFINITY, NAN }, 0, 0 }, { { NAN, -INFINITY, NAN }, 0, 0 }, { { 0, -INFINITY, NAN }, GOT, 1 },
        { { 0, 0, 0 }, GOT | ENDS, 0 },  { { NAN, 0, 0 }, ENDS, 1 },        { { 0, 0, 0 }, ENDS, 1 },
    };
    for (enum hone_dtype dtype = HONE_FP32; dtype <= HONE_BF16; dtype++) {
        for (size_t i = 0; i < HONE_COUNT(cases); i++) {
            assert_int_equal(count_outside(dtype, 100, cases[i].values, cases[i].poisoned), cases[i].outside);
            assert_int_equal(count_outside(dtype, 699, cases[i].values, cases[i].poisoned), cases[i].outside);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_holds_the_result_of_any_inputs_in_theirs),
        cmocka_unit_test_teardown(right_results_pass_and_near_misses_do_not, release_kept),
        cmocka_unit_test_teardown(a_sum_passes_in_any_order_but_not_without_a_term, release_kept),
        cmocka_unit_test(only_padding_may_hold_poison_and_it_must),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
