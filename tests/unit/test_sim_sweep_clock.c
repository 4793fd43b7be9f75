/* The clock, the trace and the listing of fused expressions on the simulator. */
#include "backends/sim/listing.h"
#include "backends/sim/timing.h"
#include "core/random.h"
#include "tests/support/home.h"
#include "tests/support/traces.h"

#include <math.h>

#define SUM "z = x + y"
#define SOFTMAX "e = exp(x - max(x)); y = e / sum(e)"
#define HEAVY "y = tanh(sin(x) + cos(x)) + erf(x) * log(x) + exp(x) / sqrt(x)"

static struct hone_chip chip;
static struct hone_sim_kernel kernel; /* the latest */

static int set_up(void **state)
{
    struct hone_error err;
    return home_setup(state) || hone_chip_load("910b1", &chip, &err) != HONE_OK;
}

static int tear_down(void **state)
{
    hone_sim_kernel_clear(&kernel);
    return home_teardown(state);
}

static enum hone_status resolve(const char *expr, enum hone_dtype dtype, size_t rows, size_t cols,
                                struct hone_sweep_config config, struct hone_error *err)
{
    const struct hone_tensor tensors[] = { { dtype, HONE_ROW }, { dtype, HONE_ROW }, { dtype, HONE_ROW } };
    struct hone_fused_graph *graph = hone_fused_parse(expr, NULL, err);
    assert_non_null(graph);
    assert_int_equal(hone_fused_bind(graph, tensors, (int64_t)rows, (int64_t)cols, err), HONE_OK);
    hone_sim_kernel_clear(&kernel);
    return hone_sweep_resolve(&chip, graph, rows, cols, config, &kernel, err);
}

/* In fp16. */
static struct hone_timing time_of(const char *expr, size_t rows, size_t cols, struct hone_sweep_config config)
{
    struct hone_error err;
    if (resolve(expr, HONE_FP16, rows, cols, config, &err) != HONE_OK)
        give_up("%s", err.message);
    return hone_sim_time(&kernel);
}

#define CONFIG(ub_tile, buffers, unroll, core_tiles)                                                                   \
    ((struct hone_sweep_config){ ub_tile, buffers, unroll, core_tiles })

static void a_second_buffer_overlaps_loads_with_the_program(void **state)
{
    struct hone_timing one = time_of(HEAVY, 8192, 4096, CONFIG(8192, 1, 2, 1));
    struct hone_timing two = time_of(HEAVY, 8192, 4096, CONFIG(8192, 2, 2, 1));
    assert_true(one.ns > one.busy_ns[HONE_PIPE_MTE2] + one.busy_ns[HONE_PIPE_VECTOR]);
    assert_true(two.ns < two.busy_ns[HONE_PIPE_MTE2] + two.busy_ns[HONE_PIPE_VECTOR]);
    assert_int_equal(two.bottleneck, HONE_PIPE_VECTOR);
    assert_int_equal(time_of(SUM, 8192, 4096, CONFIG(8192, 2, 2, 1)).bottleneck, HONE_PIPE_MTE2);
}

static void unrolling_pays_on_long_rows_and_costs_on_short_ones(void **state)
{
    assert_true(time_of(SOFTMAX, 96, 8192, CONFIG(8192, 2, 4, 1)).ns <
                time_of(SOFTMAX, 96, 8192, CONFIG(8192, 2, 1, 1)).ns);
    assert_true(time_of(SOFTMAX, 9600, 64, CONFIG(8192, 2, 4, 1)).ns >
                time_of(SOFTMAX, 9600, 64, CONFIG(8192, 2, 1, 1)).ns);
}

static void only_a_small_problem_gains_from_fewer_cores(void **state)
{
    assert_true(time_of(SUM, 48, 256, CONFIG(256, 2, 1, 8)).ns < time_of(SUM, 48, 256, CONFIG(256, 2, 1, 1)).ns);
    assert_true(time_of(HEAVY, 48, 8192, CONFIG(8192, 2, 1, 8)).ns >
                time_of(HEAVY, 48, 8192, CONFIG(8192, 2, 1, 1)).ns);
}

static void count_loaded(void *context, const struct hone_span *span)
{
    if (span->step && span->pipe == HONE_PIPE_MTE2)
        *(size_t *)context += span->step->rows * span->step->cols;
}

static size_t softmax_loads(size_t cols, size_t ub_tile)
{
    size_t elements = 0;
    time_of(SOFTMAX, 1, cols, CONFIG(ub_tile, 2, 4, 1));
    hone_sim_time_spans(&kernel, &(struct hone_span_sink){ count_loaded, &elements });
    return elements;
}

static void a_row_longer_than_a_tile_is_loaded_for_each_pass(void **state)
{
    assert_int_equal(softmax_loads(9000, 16384), 9000);
    assert_int_equal(softmax_loads(9000, 8192), 3 * 9000);
}

static void the_published_sums_are_near(void **state)
{
    assert_true(fabs(time_of(SUM, 8192, 8192, CONFIG(4096, 1, 4, 1)).ns / 306580 - 1) < 0.2);
    assert_true(fabs(time_of(SUM, 8192, 8192, CONFIG(16384, 1, 4, 1)).ns / 268500 - 1) < 0.2);
    assert_true(fabs(time_of(SUM, 8192, 8192, CONFIG(16384, 2, 4, 1)).ns / 264020 - 1) < 0.2);
}

static void no_sweep_beats_its_pipes_or_hbm(void **state)
{
    static const char *const exprs[] = { SUM, SOFTMAX, HEAVY };
    uint64_t seed = 1;
    for (size_t i = 0; i < 150; i++) {
        size_t rows = 1 + hone_random_below(&seed, (size_t)1 << (i % 19));
        size_t cols = 1 + hone_random_below(&seed, (size_t)1 << (i % 20));
        size_t tile = 32 * (1 + hone_random_below(&seed, 512)), unroll = 1 + hone_random_below(&seed, 8);
        double single = time_of(exprs[i % 3], rows, cols, CONFIG(tile, 1, unroll, 1 + i % 4)).ns;
        struct hone_timing timing = time_of(exprs[i % 3], rows, cols, CONFIG(tile, 2, unroll, 1 + i % 4));
        assert_true(timing.ns <= 1.02 * single);
        assert_true(timing.ns >= (double)(2 * rows * cols * kernel.program->graph->input_count) / chip.hbm_gb_s);
        assert_true(timing.ns > timing.busy_ns[timing.bottleneck]);
        if (i % 15 == 14)
            check_trace(&kernel);
    }
}

static void a_config_that_cannot_run_says_why(void **state)
{
    const struct {
        struct hone_sweep_config config;
        const char *reason;
    } cases[] = {
        { { 16416, 2, 1, 1 }, "does not fit UB" },
        { { 100, 2, 1, 1 }, "multiple of 32" },
        { { 256, 3, 1, 1 }, "1 or 2" },
        { { 256, 1, 0, 1 }, "unroll=0" },
        { { 256, 1, 1, 0 }, "core_tiles=0" },
    };
    struct hone_error err;
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        assert_int_equal(resolve(SUM, HONE_FP16, 9, 9, cases[i].config, &err), HONE_UNSUPPORTED);
        assert_contains(err.message, cases[i].reason);
    }
}

static const char *listing_of(const char *expr, enum hone_dtype dtype, size_t cols)
{
    char *text = kept_memory(8192);
    struct hone_error err;
    assert_int_equal(resolve(expr, dtype, 100, cols, CONFIG(1024, 2, 1, 1), &err), HONE_OK);
    FILE *file = fmemopen(text, 8192, "w");
    hone_sim_list(&kernel, file);
    fclose(file);
    return text;
}

static void a_listing_shows_lanes_registers_and_passes(void **state)
{
    assert_contains(listing_of(SUM, HONE_FP32, 9), "64 lanes");
    assert_contains(listing_of(SUM, HONE_FP16, 9), "128 lanes");
    assert_contains(listing_of(SUM, HONE_INT8, 9), "256 lanes");
    assert_contains(listing_of("z = where(x > y, x, y)", HONE_FP16, 9), "select        v2, m0, v0, v1");
    assert_lacks(listing_of(SOFTMAX, HONE_FP16, 1024), "pass 2");
    assert_contains(listing_of(SOFTMAX, HONE_FP16, 1025), "pass 2");
}

#define chip_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        chip_test(a_second_buffer_overlaps_loads_with_the_program),
        chip_test(unrolling_pays_on_long_rows_and_costs_on_short_ones),
        chip_test(only_a_small_problem_gains_from_fewer_cores),
        chip_test(a_row_longer_than_a_tile_is_loaded_for_each_pass),
        chip_test(the_published_sums_are_near),
        chip_test(no_sweep_beats_its_pipes_or_hbm),
        chip_test(a_config_that_cannot_run_says_why),
        chip_test(a_listing_shows_lanes_registers_and_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
