/* Medians, their intervals, and when one config beats another. */
#include "core/error.h"
#include "core/random.h"
#include "core/stats.h"
#include "tests/support/test.h"

#include <math.h>

#define REPEATS 2000

/* Skewed like real timings, with a median of `median`. */
static struct hone_samples noisy(uint64_t *random, size_t count, double median)
{
    struct hone_samples samples = { .count = count };
    for (size_t i = 0; i < count; i++)
        samples.ns[i] = median * (1 - 0.1 * log(2 * (1 - hone_random_unit(random))));
    return samples;
}

static void the_median_ignores_order_and_outliers(void **state)
{
    assert_true(hone_median(&(struct hone_samples){ 0 }) == 0);
    assert_true(hone_median(&(struct hone_samples){ 1, { 7 } }) == 7);
    assert_true(hone_median(&(struct hone_samples){ 3, { 1e12, 1, 2 } }) == 2);
    assert_true(hone_median(&(struct hone_samples){ 4, { 4, 1, 9, 2 } }) == 3);
}

static void the_interval_follows_the_sign_test(void **state)
{
    static const size_t ranks[][2] = { { 1, 1 }, { 5, 1 }, { 8, 1 }, { 9, 2 }, { 20, 6 }, { HONE_MAX_SAMPLES, 24 } };
    for (size_t r = 0; r < HONE_COUNT(ranks); r++) {
        struct hone_samples samples = { .count = ranks[r][0] };
        for (size_t i = 0; i < samples.count; i++)
            samples.ns[i] = (double)(samples.count - i);
        struct hone_interval interval = hone_median_interval(&samples);
        assert_int_equal((size_t)interval.low, ranks[r][1]);
        assert_int_equal((size_t)interval.high, samples.count + 1 - ranks[r][1]);
    }
}

static void the_interval_covers_the_true_median(void **state)
{
    uint64_t random = 1;
    int covered = 0;
    for (int i = 0; i < REPEATS; i++) {
        struct hone_samples samples = noisy(&random, 25, 1000);
        struct hone_interval interval = hone_median_interval(&samples);
        covered += interval.low <= 1000 && 1000 <= interval.high;
    }
    assert_in_range(covered, REPEATS * 94 / 100, REPEATS * 98 / 100);
}

static void noise_seldom_wins_and_a_real_gain_does(void **state)
{
    uint64_t random = 2;
    int by_luck = 0, deserved = 0;
    for (int i = 0; i < REPEATS; i++) {
        struct hone_samples holder = noisy(&random, 31, 1000), twin = noisy(&random, 31, 1000);
        struct hone_samples faster = noisy(&random, 31, 800);
        by_luck += hone_clearly_faster(&twin, &holder);
        deserved += hone_clearly_faster(&faster, &holder);
    }
    assert_in_range(by_luck, 0, REPEATS * 3 / 100);
    assert_in_range(deserved, REPEATS * 99 / 100, REPEATS);
}

static void drift_cancels_within_rounds(void **state)
{
    struct hone_samples holder = { 6, { 100, 200, 400, 800, 400, 100 } };
    assert_true(hone_clearly_faster(&(struct hone_samples){ 6, { 95, 190, 380, 760, 380, 95 } }, &holder));
    assert_false(hone_clearly_faster(&(struct hone_samples){ 6, { 99, 198, 396, 792, 396, 99 } }, &holder));
}

static void too_few_rounds_prove_nothing(void **state)
{
    struct hone_samples holder = { 3, { 100, 100, 100 } };
    for (size_t count = 0; count <= 3; count++)
        assert_int_equal(hone_clearly_faster(&(struct hone_samples){ count, { 50, 50, 50 } }, &holder), count == 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_median_ignores_order_and_outliers),
        cmocka_unit_test(the_interval_follows_the_sign_test),
        cmocka_unit_test(the_interval_covers_the_true_median),
        cmocka_unit_test(noise_seldom_wins_and_a_real_gain_does),
        cmocka_unit_test(drift_cancels_within_rounds),
        cmocka_unit_test(too_few_rounds_prove_nothing),
    };
    return cmocka_run_group_tests_name("stats", tests, NULL, NULL);
}
