/* Which config a shape that was not tuned is lent. */
#include "core/random.h"
#include "tests/support/made_up_store.h"

static void a_borrowed_answer_says_whence_and_claims_nothing(void **state)
{
    declare("'n', 'm'", "");
    assert_contains(why(expect("'n': 64, 'm': 64", "default", 1)), "nothing of mine/basic has been tuned");
    tuned("'n': 64, 'm': 64", HISTORY({ 8, 100 }, { 4, 99 }));
    const cJSON *answer = expect("'m': 256, 'n': 32", "nearest", 8);
    assert_string_equal(print_json(json_at(answer, "from.shape")), "{\"n\":64,\"m\":64}");
    assert_int_equal(integer_at(answer, "from.time_ns"), 100);
    assert_int_equal(integer_at(answer, "distance"), 3);
    assert_string_equal(text_at(answer, "verified"), "none");
    assert_true(cJSON_IsNull(json_at(answer, "time_ns")) && cJSON_IsNull(json_at(answer, "default_time_ns")));
    assert_int_equal(integer_at(expect("'n': 64, 'm': 64", "exact", 8), "distance"), 0);
}

static void each_size_is_bounded_on_its_own(void **state)
{
    declare("'n', 'm'", "");
    tuned("'n': 16, 'm': 4096", HISTORY({ 8, 100 }));
    expect("'n': 64, 'm': 257", "nearest", 8);
    assert_contains(why(expect("'n': 65, 'm': 4096", "default", 1)), "too far: its n is 4.062 times smaller");
    assert_contains(why(expect("'n': 16, 'm': 256", "default", 1)), "too far: its m is 16 times larger");
    expect("'n': 1, 'm': 4096", "default", 1);
    expect("'n': 4096, 'm': 16", "default", 1);
}

static void the_config_that_is_good_at_every_neighbour_is_chosen(void **state)
{
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 2, 100 }, { 8, 104 }, { 32, 200 }));
    tuned("'n': 400", HISTORY({ 32, 1000 }, { 8, 1040 }, { 2, 2000 }));
    tuned("'n': 1200", HISTORY({ 8, 3000 }));
    expect("'n': 200", "nearest", 8);
    expect("'n': 101", "nearest", 2);
    assert_int_equal(integer_at(expect("'n': 399", "nearest", 32), "from.shape.n"), 400);
}

static void a_hasty_pool_takes_the_nearest_lender_without_a_vote(void **state)
{
    struct hone_pool pool;
    declare("'n'", "'constraints': ['T != 2 or n != 191'],");
    tuned("'n': 100", HISTORY({ 2, 100 }));
    tuned("'n': 400", HISTORY({ 32, 1000 }, { 2, 9000 }));
    tuned("'n': 420", HISTORY({ 32, 1000 }, { 2, 9000 }));
    expect("'n': 190", "nearest", 32);
    assert_ok(hone_pool_open(&pool, &made.catalog, request("", ""), &made.err));
    pool.hasty = true;
    for (int n = 190; n <= 191; n++) {
        const cJSON *asked = request(format("'n': %d", n), "");
        assert_int_equal(integer_at(got(hone_answer_in_pool(&pool, asked, asked, &made.err)), "from.shape.n"),
                         n == 190 ? 100 : 400);
    }
    hone_pool_clear(&pool);
}

static void similar_trials_speak_for_a_config_that_was_not_tried(void **state)
{
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 2, 100 }, { 4, 300 }));
    tuned("'n': 400", HISTORY({ 64, 100 }));
    expect("'n': 200", "nearest", 2);
    tuned("'n': 100", HISTORY({ 2, 100 }, { 32, 102 }));
    assert_int_equal(integer_at(expect("'n': 200", "nearest", 64), "from.shape.n"), 400);
}

static void a_config_that_would_spill_into_another_wave_is_passed_over(void **state)
{
    made.device.compute_units = 4;
    declare("'n'", "");
    tuned("'n': 128", HISTORY({ 32, 100 }, { 64, 130 }));
    expect("'n': 129", "nearest", 32);
    declare("'n'", "'tiles': 'ceil_div(n, T)',");
    assert_false(hone_json_flag(expect("'n': 129", "nearest", 64), "stale"));
    expect("'n': 127", "nearest", 32);
    tuned("'n': 120", HISTORY({ 32, 100 }));
    expect("'n': 129", "nearest", 64);
    declare("'n'", "'tiles': 'n // (T - T)',");
    expect("'n': 129", "nearest", 32);
}

static void a_config_that_fits_is_found_far_down_a_history(void **state)
{
    struct made_up trials[301] = { { 0 } };
    for (int i = 0; i < 300; i++)
        trials[i] = (struct made_up){ 301 - i, 100 + i };
    declare("'n'", "'constraints': ['n == 100 or T <= 3'],");
    tuned("'n': 100", trials);
    expect("'n': 99", "nearest", 3);
}

static void launch_limits_hold_for_the_shape_asked(void **state)
{
    made.device.max_work_group_size = 32;
    declare("'n'", "");
    tuned("'n': 32", HISTORY({ 128, 100 }, { 16, 150 }));
    expect("'n': 30", "nearest", 128);
    assert_contains(why(expect("'n': 100", "nearest", 16)), "work-groups of 100 items");
}

static void what_has_failed_is_not_lent(void **state)
{
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 64, 100 }, { 32, 110 }, { 16, 120 }, { 8, 130 }, { 4, 140 }));
    tuned("'n': 700",
          HISTORY({ 1, 100 }, { 64, -HONE_TRIAL_WRONG }, { 32, -HONE_TRIAL_CRASH }, { 16, -HONE_TRIAL_TIMEOUT }));
    assert_contains(why(expect("'n': 101", "nearest", 16)), "its trial on n=700 has the status 'wrong'");
    tuned("'n': 101", HISTORY({ 16, -HONE_TRIAL_LAUNCH }, { 8, -HONE_TRIAL_WRONG }));
    expect("'n': 101", "nearest", 4);
    tuned("'n': 9999", HISTORY({ 1, -HONE_TRIAL_WRONG }));
    assert_contains(text_at(expect("'n': 9999", "default", 1), "message"), "beware of the default");
}

static void tensors_attributes_and_devices_must_agree(void **state)
{
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }));
    assert_contains(why(expect("'n': 100, 'X': 'fp16'", "default", 1)), "with X as fp32:row (here fp16:row)");
    assert_contains(why(expect("'n': 99, 'step': 2", "default", 1)), "n=100 was tuned with step as the default");
    expect("'n': 99, 'step': 1, 'X': 'fp32'", "nearest", 8);
    made.device.compute_units++;
    assert_contains(why(expect("'n': 100", "default", 1)), "this shape was tuned on another device, Chip");
}

static void alignment_is_borrowed_one_way(void **state)
{
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }));
    assert_contains(why(expect("'n': 100, 'unaligned': 'X'", "default", 1)), "no buffer unaligned (here X)");
    tuned("'n': 5000, 'unaligned': 'X'", HISTORY({ 4, 100 }));
    assert_string_equal(text_at(expect("'n': 5000", "nearest", 4), "from.attributes.unaligned"), "X");
    expect("'n': 5000, 'unaligned': 'out'", "default", 1);
    expect("'n': 5000, 'unaligned': 'X,out'", "default", 1);
}

static void a_bucket_comes_before_a_nearer_shape(void **state)
{
    declare("'n', 'm'", "'buckets': {'n': 'power_of_two', 'm': 32}, 'constraints': ['T != 8 or n != 70'],");
    tuned("'n': 128, 'm': 32", HISTORY({ 8, 100 }));
    tuned("'n': 64, 'm': 32", HISTORY({ 4, 100 }));
    assert_int_equal(integer_at(expect("'n': 65, 'm': 32", "bucket", 8), "from.shape.n"), 128);
    expect("'n': 33, 'm': 1", "bucket", 4);
    expect("'n': 64, 'm': 33", "nearest", 4);
    expect("'n': 70, 'm': 32", "nearest", 4);
}

static void a_bucket_is_found_behind_nearer_shapes_with_another_key(void **state)
{
    declare_with(
        "'n'", "'buckets': {'n': 'power_of_two'},",
        INPUT("") ", {'name': 'EVEN', 'dtype': 'int32', 'value': 'n % 64 == 0', 'specialisation': 'constexpr'}");
    tuned("'n': 1024", HISTORY({ 64, 100 }));
    for (int n = 641; n <= 641 + HONE_MAX_NEIGHBOURS; n++)
        tuned(format("'n': %d", n), HISTORY({ 2, 100 }));
    expect("'n': 640", "bucket", 64);
    expect("'n': 1023", "bucket", 2);
}

static void a_borrowed_config_is_always_valid(void **state)
{
    uint64_t seed = 1;
    int borrowed = 0;
    made.device.max_work_group_size = 32;
    declare("'n', 'm'", "'constraints': ['m % T == 0'],");
    for (int i = 0; i < 60; i++) {
        struct made_up trials[9] = { { 0 } }, *next = trials;
        int64_t n = random_size(&seed, 10), m = 8 * random_size(&seed, 7);
        for (int tile = 128; tile >= 1; tile /= 2)
            if (m % tile == 0 && (tile <= 32 || n <= 32) && (tile == 1 || hone_random_below(&seed, 4)))
                *next++ = (struct made_up){ tile, 1000.0 - tile };
        tuned(format("'n': %lld, 'm': %lld", (long long)n, (long long)m), trials);
    }
    for (int i = 0; i < 300; i++) {
        long long n = random_size(&seed, 14), m = 2 * random_size(&seed, 12);
        const cJSON *answer =
            got(hone_answer_look_up(&made.catalog, request(format("'n': %lld, 'm': %lld", n, m), ""), &made.err));
        long long tile = integer_at(answer, "config.T");
        assert_int_equal(m % tile, 0);
        assert_true(tile <= 32 || n <= 32);
        if (!hone_json_get(answer, "from"))
            continue;
        borrowed += tile > 1;
        assert_in_range(4 * integer_at(answer, "from.shape.n"), n, 64 * n - 1);
        assert_in_range(4 * integer_at(answer, "from.shape.m"), m, 64 * m - 1);
    }
    assert_in_range(borrowed, 50, 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        answers_test(a_borrowed_answer_says_whence_and_claims_nothing),
        answers_test(each_size_is_bounded_on_its_own),
        answers_test(the_config_that_is_good_at_every_neighbour_is_chosen),
        answers_test(a_hasty_pool_takes_the_nearest_lender_without_a_vote),
        answers_test(similar_trials_speak_for_a_config_that_was_not_tried),
        answers_test(a_config_that_would_spill_into_another_wave_is_passed_over),
        answers_test(a_config_that_fits_is_found_far_down_a_history),
        answers_test(launch_limits_hold_for_the_shape_asked),
        answers_test(what_has_failed_is_not_lent),
        answers_test(tensors_attributes_and_devices_must_agree),
        answers_test(alignment_is_borrowed_one_way),
        answers_test(a_bucket_comes_before_a_nearer_shape),
        answers_test(a_bucket_is_found_behind_nearer_shapes_with_another_key),
        answers_test(a_borrowed_config_is_always_valid),
    };
    return cmocka_run_group_tests_name("borrowing", tests, NULL, NULL);
}
