/* The simulator's chips, schedule and clock. `make bench-fidelity` sets the clock beside every published timing. */
#include "backends/sim/timing.h"
#include "tests/support/home.h"
#include "tests/support/traces.h"

#include <math.h>

#define USUAL ((struct hone_tiling){ 128, 256, 256, 64, 3, 0 })
#define assert_near(value, wanted, share) assert_true(fabs((value) / (wanted)-1) <= (share))

static const struct hone_chip *chip_named(const char *name)
{
    struct hone_error err;
    struct hone_chip *chip = kept_memory(sizeof *chip);
    if (hone_chip_load(name, chip, &err) != HONE_OK)
        give_up("%s", err.message);
    return chip;
}

static struct hone_gemm gemm_of(enum hone_gemm_subkind subkind, size_t m, size_t n, size_t k)
{
    struct hone_tensor out = { HONE_FP16, HONE_ROW },
                       in = { subkind == HONE_GEMM_QUANT ? HONE_INT8 : HONE_FP16, HONE_ROW };
    return (struct hone_gemm){ subkind, m, n, k, { in, m, k }, { in, k, n }, { out, m, n }, .group_count = 1 };
}

static struct hone_sim_kernel kernel_of(const char *chip, const char *native, struct hone_gemm gemm,
                                        struct hone_tiling tiling)
{
    struct hone_error err;
    struct hone_sim_kernel kernel;
    if (hone_sim_resolve(chip_named(chip), native, &gemm, tiling, &kernel, &err) != HONE_OK)
        give_up("%s", err.message);
    return kernel;
}

static struct hone_timing time_of(const char *chip, const char *native, struct hone_gemm gemm,
                                  struct hone_tiling tiling)
{
    struct hone_sim_kernel kernel = kernel_of(chip, native, gemm, tiling);
    return hone_sim_time(&kernel);
}

static double basic_ns(size_t m, size_t n, size_t k, struct hone_tiling tiling)
{
    return time_of("910b2", "basic", gemm_of(HONE_GEMM_BASIC, m, n, k), tiling).ns;
}

static const char *refusal(const char *chip, const char *native, struct hone_gemm gemm, struct hone_tiling tiling)
{
    struct hone_error err;
    struct hone_sim_kernel kernel;
    assert_int_equal(hone_sim_resolve(chip_named(chip), native, &gemm, tiling, &kernel, &err), HONE_UNSUPPORTED);
    return format("%s", err.message);
}

static void write_chip(const char *name, const char *text)
{
    write_file(format("%s/chips/%s.json", getenv("HONE_HOME"), name), quoted(text));
}

static const char *complaint(const char *text)
{
    struct hone_error err;
    struct hone_chip chip;
    write_chip("bad", text);
    assert_int_equal(hone_chip_load("bad", &chip, &err), HONE_INVALID);
    assert_contains(err.message, "bad.json");
    return format("%s", err.message);
}

static void a_user_adds_a_chip(void **state)
{
    struct hone_chip_names names;
    write_chip("small", "{'like': '910b4', 'cores': 2}");
    write_chip("same", "{'like': '910b4', 'summary': 'only the words differ'}");
    write_chip("broken", "{");
    write_chip("910b1", "{'like': '910b4'}");
    hone_chip_list(&names);
    assert_int_equal(names.count, 7);
    assert_string_equal(names.items[0], "910b1");
    assert_string_equal(names.items[6], "small");
    assert_int_equal(chip_named("910b1")->cores, 24);
    assert_int_equal(chip_named("small")->cores, 2);
    assert_int_equal(chip_named("small")->l2_bytes, 96 << 20);
    assert_string_equal(chip_named("same")->fingerprint, chip_named("910b4")->fingerprint);
    assert_string_not_equal(chip_named("small")->fingerprint, chip_named("910b4")->fingerprint);
}

static void a_bad_chip_file_is_explained(void **state)
{
    assert_contains(complaint("{'cores': 2}"), "'mhz' is missing");
    assert_contains(complaint("{'like': '910b2', 'core': 2}"), "did you mean 'cores'");
    assert_contains(complaint("{'like': '910b2', 'cores': 2.5}"), "'cores' must be a whole number from 1 to 128");
    assert_contains(complaint("{'like': '910b2', 'noise': {'sigma': -1}}"), "noise: 'sigma'");
    assert_contains(complaint("{'like': '910b9'}"), "no chip '910b9'");
    assert_contains(complaint("[]"), "must be a JSON object");
    write_chip("other", "{'like': 'bad'}");
    assert_contains(complaint("{'like': 'other'}"), "circle");
}

static void noise_is_seeded_and_the_clock_ramps_up(void **state)
{
    struct hone_chip_state first = { 0 }, again = { 0 }, ramping = { 0 };
    double squares = 0;
    write_chip("noisy", "{'like': '910b2', 'noise': {'sigma': 0.03, 'seed': 1}}");
    write_chip("cold", "{'like': '910b2', 'ramp': {'slowdown': 0.3, 'seconds': 0.2}}");
    const struct hone_chip *noisy = chip_named("noisy"), *cold = chip_named("cold");
    for (int i = 0; i < 2000; i++) {
        double ns = hone_chip_observe(noisy, &first, 1000);
        assert_true(ns == hone_chip_observe(noisy, &again, 1000));
        squares += pow(log(ns / 1000), 2);
    }
    assert_near(sqrt(squares / 2000), 0.03, 0.1);
    assert_true(hone_chip_observe(chip_named("910b2"), &first, 1000) == 1000);
    assert_near(hone_chip_observe(cold, &ramping, 1e8), 1.3e8, 1e-9);
    assert_near(hone_chip_observe(cold, &ramping, 1e8), 1.105e8, 1e-9);
    assert_true(hone_chip_observe(cold, &ramping, 1e8) == 1e8);
}

static void a_tile_that_does_not_fit_names_the_buffer(void **state)
{
    struct hone_gemm gemm = gemm_of(HONE_GEMM_BASIC, 512, 512, 512), gelu = gemm_of(HONE_GEMM_GELU, 512, 512, 512);
    write_chip("cramped", "{'like': '910b2', 'ub_kib': 64}");
    assert_contains(refusal("910b2", "basic", gemm, (struct hone_tiling){ 128, 256, 512, 64, 3, 0 }),
                    "L1: it needs 786432 bytes, and 910b2 has 524288");
    assert_contains(refusal("910b2", "basic", gemm, (struct hone_tiling){ 256, 128, 256, 128, 3, 0 }), "fit L0A");
    assert_contains(refusal("910b2", "basic", gemm, (struct hone_tiling){ 128, 256, 256, 128, 3, 0 }), "fit L0B");
    assert_contains(refusal("910b2", "basic", gemm, (struct hone_tiling){ 256, 256, 128, 64, 3, 0 }), "fit L0C");
    assert_contains(refusal("cramped", "gelu", gelu, USUAL), "fit UB");
    assert_contains(refusal("910b2", "basic", gemm, (struct hone_tiling){ 24, 256, 256, 64, 3, 0 }), "l1_m=24");
    assert_contains(refusal("910b2", "basic", gemm, (struct hone_tiling){ 128, 256, 32, 64, 3, 0 }), "exceeds l1_k");
    assert_contains(refusal("910b2", "basic", gemm, (struct hone_tiling){ 128, 256, 256, 64, 0, 0 }), "swizzle_offset");
    assert_contains(refusal("910b2", "basik", gemm, USUAL), "did you mean 'basic'");
}

static void workspaces_are_those_of_catlass(void **state)
{
    struct hone_gemm odd = gemm_of(HONE_GEMM_OPTIMIZED, 40, 70, 50);
    assert_int_equal(kernel_of("910b2", "optimized", odd, USUAL).workspace_bytes, 0);
    assert_int_equal(kernel_of("910b2", "optimized_pad_ab", odd, USUAL).workspace_bytes, 2 * (48 * 64 + 64 * 80));
    assert_int_equal(kernel_of("910b2", "gelu", gemm_of(HONE_GEMM_GELU, 40, 70, 50), USUAL).workspace_bytes,
                     4 * 40 * 70);
    assert_int_equal(kernel_of("910b3", "quant", gemm_of(HONE_GEMM_QUANT, 40, 70, 50), USUAL).workspace_bytes,
                     4 * 128 * 256 * 20 * 2);
}

/* Of a grid of three by four, as row and column. */
static const char *block_order(size_t offset, size_t dir)
{
    struct hone_block_cursor cursor = { 0 };
    struct hone_sim_kernel kernel = kernel_of("910b2", "basic", gemm_of(HONE_GEMM_BASIC, 40, 64, 16),
                                              (struct hone_tiling){ 16, 16, 16, 16, offset, dir });
    const char *order = "";
    for (size_t task = 0; task < kernel.block_count; task++) {
        struct hone_block block = hone_schedule_block(&kernel, &cursor, task);
        order = format("%s%zu%zu ", order, block.row / 16, block.col / 16);
    }
    return order;
}

static void blocks_come_in_swizzle_order(void **state)
{
    assert_string_equal(block_order(2, 0), "00 10 01 11 02 12 03 13 23 22 21 20 ");
    assert_string_equal(block_order(3, 1), "00 01 02 10 11 12 20 21 22 23 13 03 ");
}

static void count_products(void *context, const struct hone_step *step)
{
    if (step->pipe == HONE_PIPE_CUBE)
        *(size_t *)context += step->rows * step->cols * step->depths;
}

static void groups_cover_the_problem_once(void **state)
{
    size_t ends[] = { 0, 7, 7, 290, 300 };
    for (int slices_m = 0; slices_m < 2; slices_m++) {
        struct hone_gemm gemm = gemm_of(slices_m ? HONE_GEMM_SLICE_M : HONE_GEMM_GROUPED, 300, 70, 300);
        struct hone_block_cursor cursor = { 0 };
        size_t products = 0;
        gemm.group_count = HONE_COUNT(ends);
        gemm.group_ends = ends;
        struct hone_sim_kernel kernel = kernel_of("910b2", slices_m ? "grouped_slice_m" : "grouped", gemm,
                                                  (struct hone_tiling){ 32, 48, 64, 48, 3, 1 });
        for (size_t task = 0; task < kernel.block_count; task++) {
            struct hone_block block = hone_schedule_block(&kernel, &cursor, task);
            hone_visit_block(&kernel, &block, &(struct hone_visitor){ .visit = count_products, .context = &products });
        }
        assert_int_equal(products, 300 * 70 * 300);
        assert_true(isfinite(hone_sim_time(&kernel).ns));
    }
}

static void pipes_overlap(void **state)
{
    struct hone_gemm gemm = gemm_of(HONE_GEMM_BASIC, 6144, 6144, 6144);
    struct hone_timing timing = time_of("910b2", "basic", gemm, USUAL);
    assert_near(timing.busy_ns[HONE_PIPE_CUBE], pow(6144, 3) / 4096 / 24 / 1.8, 0.02);
    assert_true(timing.ns < 1.1 * timing.busy_ns[timing.bottleneck]);
    assert_string_equal(text_at(keep_json(hone_timing_to_json(&timing)), "bottleneck"), "mte2");
    gemm.a.tensor.dtype = gemm.b.tensor.dtype = HONE_FP32;
    timing = time_of("910b2", "basic", gemm, (struct hone_tiling){ 128, 256, 128, 32, 3, 0 });
    assert_int_equal(timing.bottleneck, HONE_PIPE_CUBE);
}

static void memory_and_tails_cost_time(void **state)
{
    struct hone_tiling unswizzled = { 128, 256, 256, 64, 1, 0 }, narrow = { 16, 256, 256, 64, 3, 0 };
    assert_true(basic_ns(16384, 16384, 16384, unswizzled) > 1.1 * basic_ns(16384, 16384, 16384, USUAL));
    assert_true(basic_ns(2048, 2048, 2047, USUAL) > 1.3 * basic_ns(2048, 2048, 2048, USUAL));
    assert_true(basic_ns(128 * 25, 256, 4096, USUAL) > 1.4 * basic_ns(128 * 24, 256, 4096, USUAL));
    assert_true(basic_ns(16, 6144, 16384, narrow) > 6144.0 * 16384 * 2 / chip_named("910b2")->hbm_gb_s);
    assert_true(time_of("910b2", "optimized_pad_ab", gemm_of(HONE_GEMM_OPTIMIZED, 4095, 4095, 4095), USUAL).ns <
                basic_ns(4095, 4095, 4095, USUAL));
}

/* Neither the steady state of a k loop nor a sample of the waves may leave a step in the times. */
static void shortcuts_keep_times_in_proportion(void **state)
{
    struct hone_tiling tiny = { 16, 16, 64, 16, 3, 0 };
    double tile = basic_ns(128, 256, 256 * 8, USUAL) - basic_ns(128, 256, 256 * 7, USUAL);
    assert_near(basic_ns(128, 256, 256 * 107, USUAL) - basic_ns(128, 256, 256 * 7, USUAL), 100 * tile, 0.01);
    double few = basic_ns(768, 1536, 256, tiny) - basic_ns(384, 1536, 256, tiny);
    assert_near(basic_ns(384 * 101, 1536, 256, tiny) - basic_ns(384, 1536, 256, tiny), 100 * few, 0.1);
}

static void published_times_are_met(void **state)
{
    struct hone_gemm gemm = gemm_of(HONE_GEMM_OPTIMIZED, 1024, 576, 6144);
    gemm.b.tensor.layout = HONE_COLUMN;
    assert_near(time_of("910b3", "optimized", gemm, USUAL).ns, 72500, 0.2);
    assert_near(time_of("910b3", "optimized", gemm, (struct hone_tiling){ 256, 128, 256, 64, 3, 0 }).ns, 48600, 0.2);
    assert_near(basic_ns(256, 512, 1024, (struct hone_tiling){ 64, 128, 128, 64, 3, 1 }), 12740, 0.2);
    assert_near(basic_ns(4096, 4096, 40000, USUAL), 7775000, 0.2);
}

static void check_gemm_trace(struct hone_sim_kernel kernel)
{
    check_trace(&kernel);
}

static void a_trace_is_bounded_and_ends_with_the_launch(void **state)
{
    check_gemm_trace(kernel_of("910b2", "quant", gemm_of(HONE_GEMM_QUANT, 1000, 1100, 4000), USUAL));
    check_gemm_trace(kernel_of("910b4", "optimized_pad_ab", gemm_of(HONE_GEMM_OPTIMIZED, 9001, 9001, 9001), USUAL));
    check_gemm_trace(kernel_of("910b2", "gelu", gemm_of(HONE_GEMM_GELU, 8000, 8000, 8000),
                               (struct hone_tiling){ 16, 16, 64, 16, 3, 1 }));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(a_user_adds_a_chip),
        home_test(a_bad_chip_file_is_explained),
        home_test(noise_is_seeded_and_the_clock_ramps_up),
        home_test(a_tile_that_does_not_fit_names_the_buffer),
        home_test(workspaces_are_those_of_catlass),
        home_test(blocks_come_in_swizzle_order),
        home_test(groups_cover_the_problem_once),
        home_test(pipes_overlap),
        home_test(memory_and_tails_cost_time),
        home_test(shortcuts_keep_times_in_proportion),
        home_test(published_times_are_met),
        home_test(a_trace_is_bounded_and_ends_with_the_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
