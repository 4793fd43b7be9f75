/* The parts of checking and timing that need no device. */
#include "backends/arena.h"
#include "backends/compare.h"
#include "backends/fill.h"
#include "backends/rounds.h"
#include "tests/support/test.h"

#include <math.h>

#define COUNT 1500 /* whole blocks and a remainder */

static size_t count_differences(enum hone_dtype dtype, size_t index, double got, double want)
{
    static double gots[COUNT], wants[COUNT];
    const struct hone_bound bound = { .absolute = 0.01, .relative = 0.1, .cap = 4 };
    struct hone_comparison comparison = { .dtype = dtype, .bound = &bound };
    memset(gots, 0, sizeof gots);
    memset(wants, 0, sizeof wants);
    hone_dtype_store(dtype, gots, index, 1, &got);
    hone_dtype_store(dtype, wants, index, 1, &want);
    hone_compare(&comparison, gots, wants, COUNT);
    assert_int_equal(comparison.first.index, comparison.differing ? index : 0);
    return comparison.differing;
}

static void floats_pass_only_within_their_bound(void **state)
{
    static const struct {
        double got, want;
        size_t differing;
    } cases[] = { { 1.05, 1, 0 },
                  { 1.25, 1, 1 },
                  { 0.005, 0, 0 },
                  { 108, 100, 1 },
                  { NAN, 1, 1 },
                  { 1, NAN, 1 },
                  { INFINITY, INFINITY, 0 },
                  { -INFINITY, INFINITY, 1 },
                  { 1, INFINITY, 1 },
                  { INFINITY, 1, 1 },
                  { -0.0, 0, 0 } };
    for (enum hone_dtype dtype = HONE_FP32; dtype <= HONE_FP64; dtype++) {
        for (size_t i = 0; i < HONE_COUNT(cases); i++) {
            assert_int_equal(count_differences(dtype, 600, cases[i].got, cases[i].want), cases[i].differing);
            assert_int_equal(count_differences(dtype, COUNT - 1, cases[i].got, cases[i].want), cases[i].differing);
        }
    }
    assert_int_equal(count_differences(HONE_INT32, 3, 101, 100), 1);
}

static void markers_are_distinct_and_floats_are_nan(void **state)
{
    for (enum hone_dtype dtype = 0; dtype < HONE_DTYPE_COUNT; dtype++) {
        assert_int_not_equal(hone_poison(dtype, HONE_SET_RANDOM), hone_poison(dtype, HONE_SET_WHOLE));
        for (size_t slot = 0; slot < HONE_ARENA_SLOTS; slot++) {
            uint64_t guard = hone_guard_pattern(dtype, slot), aligned[1];
            double value;
            assert_int_not_equal(guard, hone_guard_pattern(dtype, slot + 1));
            assert_int_not_equal(guard, hone_poison(dtype, (enum hone_input_set)(slot % 2)));
            hone_fill_pattern(aligned, sizeof aligned, guard);
            hone_dtype_load(dtype, aligned, 0, 1, &value);
            assert_int_equal(isnan(value) != 0, hone_dtypes[dtype].epsilon > 0);
        }
    }
}

static struct hone_survey draw(struct hone_content content, enum hone_dtype dtype, enum hone_input_set set)
{
    static double data[COUNT];
    struct hone_filler filler = { .set = set };
    struct hone_survey survey = { 0 };
    struct hone_error err;
    content.kind = HONE_CONTENT_RANDOM;
    hone_fill(&filler, &content, 0, &(struct hone_plan_arg){ .dtype = dtype, .count = COUNT }, data, &err);
    hone_survey_add(&survey, dtype, data, COUNT, 0);
    return survey;
}

static void random_inputs_suit_their_dtype_and_set(void **state)
{
    struct hone_region region = { 0 };
    const struct hone_content plain = { 0 }, ranged = { .low = hone_expr_constant(&region, hone_int(3)),
                                                        .high = hone_expr_constant(&region, hone_int(5)) };
    assert_true(draw(plain, HONE_FP32, HONE_SET_RANDOM).largest <= 1);
    assert_int_equal(draw(plain, HONE_FP16, HONE_SET_WHOLE).fractional, 0);
    assert_true(draw(plain, HONE_UINT16, HONE_SET_RANDOM).largest == 8);
    assert_true(draw(plain, HONE_U8, HONE_SET_RANDOM).largest > 250);
    assert_true(draw(ranged, HONE_INT32, HONE_SET_RANDOM).largest == 5);
    assert_true(draw(ranged, HONE_FP32, HONE_SET_WHOLE).fractional > 0);
    assert_true(draw((struct hone_content){ .seed = 1 }, HONE_FP32, HONE_SET_RANDOM).squares !=
                draw(plain, HONE_FP32, HONE_SET_RANDOM).squares);
    hone_region_clear(&region);
}

struct script {
    double ns[2];
    char order[256]; /* the latest runs */
    size_t runs;
    struct hone_outcome outcomes[2];
};

static bool run_scripted(void *context, size_t candidate, double *ns, struct hone_outcome *outcome)
{
    struct script *script = context;
    if (strlen(script->order) + 1 == sizeof script->order)
        memmove(script->order, script->order + 1, sizeof script->order - 1);
    hone_append(script->order, sizeof script->order, "%c", 'a' + (int)candidate);
    script->runs++;
    *ns = script->ns[candidate];
    return true;
}

static const struct script *play(double a_ns, double b_ns, size_t count, struct hone_round_schedule schedule)
{
    static struct script script;
    const struct hone_worker worker = { 0 };
    script = (struct script){ .ns = { a_ns, b_ns } };
    hone_take_rounds(&(struct hone_contest){ run_scripted, &script, script.outcomes, count, &worker }, &schedule);
    return &script;
}

static void rounds_rotate_and_stop_early(void **state)
{
    const struct hone_round_schedule three = { .min_rounds = 3, .max_rounds = 9 };
    const struct hone_round_schedule with_cutoff = { .min_rounds = 5, .max_rounds = 5, .cutoff_ns = 1e8 };
    assert_string_equal(play(1e9, 1e9, 2, three)->order, "abbaab");
    const char *order = play(1e3, 1e3, 2, three)->order;
    assert_string_equal(order + strlen(order) - 10, "aabbbaaabb");

    assert_int_equal(play(3e8, 0, 1, with_cutoff)->runs, 1);
    assert_int_equal(play(1.5e8, 0, 1, with_cutoff)->runs, 2);
    assert_int_equal(play(3e8, 0.9e8, 2, with_cutoff)->runs, 10);

    const struct script *script = play(0, 1e3, 2, three);
    assert_int_equal(script->outcomes[0].status, HONE_TRIAL_LAUNCH);
    assert_int_equal(script->outcomes[1].samples.count, 3);
}

static size_t free_bytes;

static struct hone_memory *allocate_counted(struct hone_device *device, size_t bytes, struct hone_error *err)
{
    size_t *memory = bytes <= free_bytes ? malloc(sizeof bytes) : NULL;
    if (memory)
        free_bytes -= *memory = bytes;
    else
        (void)hone_no_memory(err);
    return (struct hone_memory *)memory;
}

static void release_counted(struct hone_memory *memory)
{
    free_bytes += memory ? *(size_t *)memory : 0;
    free(memory);
}

static void the_arena_frees_its_workspace_to_grow(void **state)
{
    const struct hone_device_calls calls = { .allocate = allocate_counted, .release = release_counted };
    struct hone_device device = { .calls = &calls };
    struct hone_arena arena = { .device = &device };
    struct hone_error err;
    const size_t mib = 1 << 20, work = HONE_FIRST_WORKSPACE_SLOT;
    size_t needs[HONE_ARENA_SLOTS] = { 2 * mib };
    free_bytes = 10 * mib;

    needs[work] = 6 * mib;
    assert_int_equal(hone_arena_reserve(&arena, needs, &err), HONE_OK);
    needs[work] = mib;
    assert_int_equal(hone_arena_reserve(&arena, needs, &err), HONE_OK);
    assert_int_equal(arena.capacities[work], 6 * mib);
    needs[0] = 7 * mib;
    assert_int_equal(hone_arena_reserve(&arena, needs, &err), HONE_OK);
    assert_int_equal(arena.capacities[work], mib);
    needs[work] = SIZE_MAX;
    assert_int_equal(hone_arena_reserve(&arena, needs, &err), HONE_UNSUPPORTED);
    hone_arena_clear(&arena);
    assert_int_equal(free_bytes, 10 * mib);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_pass_only_within_their_bound),
        cmocka_unit_test(markers_are_distinct_and_floats_are_nan),
        cmocka_unit_test(random_inputs_suit_their_dtype_and_set),
        cmocka_unit_test(rounds_rotate_and_stop_early),
        cmocka_unit_test(the_arena_frees_its_workspace_to_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
