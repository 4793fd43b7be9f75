/* The judge of checks, on seeded series of readings. */
#include "core/random.h"
#include "daemon/nightly/verdict.h"
#include "tests/support/test.h"

#define LEAST 0.05
#define MOST_NIGHTS 128

struct series {
    uint64_t random;
    double sigma;          /* of a sample */
    double sitting_sigma;  /* of all the kernel's samples on one night */
    double kernel, canary; /* their true times */
    struct hone_observation next, past[MOST_NIGHTS];
    size_t count;
};

static struct series series_of(uint64_t seed)
{
    return (struct series){ seed, 0.03, .kernel = 1000, .canary = 900 };
}

/* One reading alone decides here, where the daemon would confirm news with more. */
static struct hone_judgement pass_night(struct series *series)
{
    struct hone_samples own = { .count = 48 }, canary = { .count = 48 };
    double luck = series->sitting_sigma * hone_random_normal(&series->random);
    for (size_t i = 0; i < own.count; i++) {
        own.ns[i] = series->kernel * exp(luck + series->sigma * hone_random_normal(&series->random));
        canary.ns[i] = series->canary * exp(series->sigma * hone_random_normal(&series->random));
    }
    series->next.reading = (struct hone_reading){ .time = hone_median_interval(&own) };
    if (series->canary > 0)
        series->next.reading = (struct hone_reading){ hone_median_interval(&own), hone_ratio_interval(&own, &canary),
                                                      hone_median(&canary), 1 };
    struct hone_judgement judgement = hone_judge(series->past, series->count, &series->next, LEAST);
    series->next.verdict = judgement.verdict;
    series->past[series->count++] = series->next;
    return judgement;
}

static void scale(struct series *series, double kernel, double canary)
{
    series->kernel *= kernel;
    series->canary *= canary;
}

static struct series settled(uint64_t seed)
{
    struct series series = series_of(seed);
    assert_int_equal(pass_night(&series).verdict, HONE_FIRST);
    for (int night = 0; night < 5; night++)
        assert_int_equal(pass_night(&series).verdict, HONE_STEADY);
    return series;
}

static void drift_raises_no_alarm_and_hides_no_step(void **state)
{
    int false_alarms = 0, caught = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct series series = series_of(seed);
        uint64_t step_night = 1 + seed % 29;
        for (uint64_t night = 0; night < 30; night++) {
            double drift = exp(0.02 * hone_random_normal(&series.random));
            scale(&series, night == step_night ? 1.1 * drift : drift, drift);
            enum hone_verdict verdict = pass_night(&series).verdict;
            caught += night == step_night && verdict == HONE_SLOWER;
            bool missed = night == step_night + 1 && series.past[step_night].verdict != HONE_SLOWER;
            false_alarms += night != step_night && !missed && (verdict == HONE_SLOWER || verdict == HONE_FASTER);
        }
    }
    assert_in_range(false_alarms, 0, 1);
    assert_in_range(caught, 190, 200);
}

static void a_creep_is_caught_and_blamed_on_the_edits_since_it_began(void **state)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct series series = settled(seed);
        struct hone_judgement judgement = { .verdict = HONE_STEADY };
        series.next.operation++;
        while ((judgement.verdict == HONE_STEADY || judgement.verdict == HONE_NOISY) && series.count < MOST_NIGHTS) {
            scale(&series, 1.003, 1);
            judgement = pass_night(&series);
        }
        assert_int_equal(judgement.verdict, HONE_SLOWER);
        assert_true(judgement.crept && series.kernel < 1080);
        assert_int_equal(judgement.cause, HONE_CAUSE_SOURCE);
    }
}

static void a_canary_that_moves_alone_is_no_news(void **state)
{
    for (uint64_t driver = 0; driver < 2; driver++) {
        struct series series = settled(1);
        series.next.device += (int64_t)driver;
        scale(&series, 1, 0.93);
        for (int night = 0; night < 10; night++)
            assert_int_equal(pass_night(&series).verdict, HONE_STEADY);
    }
}

static void nights_that_scatter_widen_the_margin(void **state)
{
    int alarms = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct series series = settled(seed);
        for (int night = 0; night < 100; night++) {
            series.sitting_sigma = fmin(0.04, 0.002 * night);
            alarms += pass_night(&series).verdict == HONE_SLOWER && night >= 32; /* after 12 nights of full scatter */
        }
    }
    assert_in_range(alarms, 0, 20); /* About 150 of these lie more than the least change above the level. */
}

static void a_noisy_night_only_puts_the_verdict_off(void **state)
{
    struct series series = settled(3);
    scale(&series, 1.1, 1);
    series.sigma = 0.4;
    assert_int_equal(pass_night(&series).verdict, HONE_NOISY);
    series.sigma = 0.03;
    assert_int_equal(pass_night(&series).verdict, HONE_SLOWER);
}

static void a_baseline_from_a_busy_night_is_replaced(void **state)
{
    struct series series = series_of(4);
    scale(&series, 2.4, 2);
    pass_night(&series);
    scale(&series, 1 / 2.4, 0.5);
    assert_int_equal(pass_night(&series).verdict, HONE_FIRST);
    scale(&series, 1.1, 1);
    assert_int_equal(pass_night(&series).verdict, HONE_SLOWER);
}

static void without_a_canary_the_time_decides(void **state)
{
    struct series series = series_of(5);
    series.canary = 0;
    for (int night = 0; night < 8; night++)
        assert_int_equal(pass_night(&series).verdict, night ? HONE_STEADY : HONE_FIRST);
    scale(&series, 1.1, 1);
    assert_int_equal(pass_night(&series).verdict, HONE_SLOWER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(drift_raises_no_alarm_and_hides_no_step),
        cmocka_unit_test(a_creep_is_caught_and_blamed_on_the_edits_since_it_began),
        cmocka_unit_test(a_canary_that_moves_alone_is_no_news),
        cmocka_unit_test(nights_that_scatter_widen_the_margin),
        cmocka_unit_test(a_noisy_night_only_puts_the_verdict_off),
        cmocka_unit_test(a_baseline_from_a_busy_night_is_replaced),
        cmocka_unit_test(without_a_canary_the_time_decides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
