/* Lookups in a store whose trials are made up, so that each rule can be seen alone. */
#include "answers/pin.h"
#include "answers/question.h"
#include "answers/reader.h"
#include "core/random.h"
#include "store/answer_scan.h"
#include "tests/support/home.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

#define answers_test(function) cmocka_unit_test_setup_teardown(function, set_up, clean_up)
#define assert_ok(call) assert_string_equal((call) == HONE_OK ? "ok" : err.message, "ok")
#define HISTORY(...) ((const struct made_up[]){ __VA_ARGS__, { 0 } })
#define INPUT(members) "{" members "'name': 'X', 'size': 16, 'access': 'read'}"
#define PATH "hone.db"

/* A trial of the config T. */
struct made_up {
    int tile;
    double ns; /* or minus the status of a failure */
};

static struct hone_device_info device;
static struct hone_catalog catalog;
static struct hone_operation *op;
static struct hone_error err;
static int64_t job;

static enum hone_status find_device(void *context, const char *id, struct hone_device_info *found,
                                    struct hone_error *error)
{
    *found = device;
    return HONE_OK;
}

/* Registers mine/basic with the sizes, further members and first arguments given. */
static void declare_with(const char *sizes, const char *members, const char *args)
{
    hone_operation_free(op);
    op = hone_operation_parse(
        parse_json(
            quoted(format("{'kind': 'mine', 'name': 'mine', 'source_text': 'kernel void run() {}',"
                          " 'shape': [%s], 'tensors': {'X': ['fp32:row', 'fp16:row']}, 'attributes': {'step': 1},"
                          " 'params': {'T': [1, 2, 4, 8, 16, 32, 64, 128]}, %s"
                          " 'args': [%s, {'name': 'out', 'dtype': 'fp32', 'size': 16, 'access': 'write'}],"
                          " 'launches': [{'kernel': 'run', 'global': ['n'], 'local': ['min(T, n)']}]}",
                          sizes, members, args))),
        &err);
    if (!op)
        give_up("%s", err.message);
    const struct hone_operation *registering = op;
    struct hone_new_job made = { "mine/basic", device.id, 0, 1, parse_json("{}"), &registering, 1 };
    assert_ok(hone_store_add_job(catalog.store, &made, &job, &err));
}

static void declare(const char *sizes, const char *members)
{
    declare_with(sizes, members, INPUT(""));
}

static int set_up(void **state)
{
    device = (struct hone_device_info){ .id = "opencl:0", .backend = "opencl", .name = "Chip", .fingerprint = "v1" };
    device.memory_size = device.max_buffer_size = 1 << 20;
    device.max_work_group_size = 128;
    int failed = home_setup(state);
    catalog = (struct hone_catalog){ hone_store_open(PATH, &err), find_device, NULL };
    return failed || !catalog.store;
}

static int clean_up(void **state)
{
    hone_store_close(catalog.store);
    hone_operation_free(op);
    op = NULL;
    return home_teardown(state);
}

/* `settings` are sizes, tensors and attributes alike, which a request may all give as its shape. */
static cJSON *request(const char *settings, const char *members)
{
    return parse_json(quoted(format("{'op': 'mine', %s 'shape': {%s}}", members, settings)));
}

/* Stores the trials, as a job does before it has finished the problem. The first is the answer if it is correct. */
static struct hone_trial_place tried(const char *settings, const struct made_up *trials, struct hone_new_answer *answer)
{
    struct hone_problem problem;
    struct hone_trial_place place = { .job = job };
    struct hone_trial_key key = { .method = "warm" };
    assert_ok(hone_problem_parse(op, request(settings, ""), &problem, &err));
    assert_ok(hone_store_device(catalog.store, &device, &place.device, &err));
    assert_ok(hone_store_problem(catalog.store, &problem, &place.problem, &err));
    assert_ok(hone_store_operation(catalog.store, op, &key.operation, &err));
    for (const struct made_up *trial = trials; trial->tile; trial++) {
        struct hone_outcome outcome = { .verified = HONE_VERIFIED_FULL, .samples = { 1, { trial->ns } } };
        struct hone_trial_row row;
        if (trial->ns < 0)
            hone_outcome_fail(&outcome, (enum hone_trial_status)(int)-trial->ns, "made up");
        key.config = format("{\"T\":%d}", trial->tile);
        assert_ok(hone_store_add_trial(catalog.store, &place, &key, &outcome, true, &row, &err));
        if (trial == trials && trial->ns > 0)
            *answer = (struct hone_new_answer){ .trial = row.id, .time_ns = trial->ns };
    }
    return place;
}

/* The same, to the end. If the first trial failed, the answer is withdrawn. */
static int64_t tuned(const char *settings, const struct made_up *trials)
{
    struct hone_new_answer answer = { .withdraw = true };
    struct hone_trial_place place = tried(settings, trials, &answer);
    assert_ok(hone_store_finish_problem(catalog.store, &place, 0, parse_json("{}"), answer, &err));
    return place.problem;
}

static const cJSON *got(cJSON *json)
{
    if (!json)
        give_up("%s", err.message);
    return keep_json(json);
}

static const cJSON *expect(const char *settings, const char *match, int tile)
{
    const cJSON *answer = got(hone_answer_look_up(&catalog, request(settings, "'explain': true,"), &err));
    if (strcmp(text_at(answer, "match"), match) != 0 || integer_at(answer, "config.T") != tile)
        give_up("wanted %s with T=%d, got %s", match, tile, print_json(answer));
    return answer;
}

static const char *why(const cJSON *answer)
{
    return print_json(json_at(answer, "explanation"));
}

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
    assert_ok(hone_pool_open(&pool, &catalog, request("", ""), &err));
    pool.hasty = true;
    for (int n = 190; n <= 191; n++) {
        const cJSON *asked = request(format("'n': %d", n), "");
        assert_int_equal(integer_at(got(hone_answer_in_pool(&pool, asked, asked, &err)), "from.shape.n"),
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
    device.compute_units = 4;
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
    device.max_work_group_size = 32;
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
    device.compute_units++;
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

static void an_aligned_winner_is_withheld_once_its_buffer_may_lie_anywhere(void **state)
{
    const char *anywhere = INPUT("'specialisation': 'do_not_specialise', ");
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }));
    declare_with("'n'", "", anywhere);
    assert_contains(text_at(expect("'n': 100, 'unaligned': 'X'", "default", 1), "message"),
                    "before X became do_not_specialise");
    assert_contains(why(expect("'n': 99", "default", 1)), "n=100 lends nothing");
    tuned("'n': 200", HISTORY({ 4, 100 }));
    expect("'n': 100", "nearest", 4);
    declare_with("'n'", "'options': ['-cl-mad-enable'],", anywhere);
    assert_true(hone_json_flag(expect("'n': 200", "exact", 4), "stale"));
    declare("'n'", "");
    assert_false(hone_json_flag(expect("'n': 100", "exact", 8), "stale"));
    declare("'n'", "'divisibility': 4,");
    assert_true(hone_json_flag(expect("'n': 100", "exact", 8), "stale"));
    expect("'n': 100, 'unaligned': 'X'", "default", 1);
}

static void a_default_that_the_device_cannot_launch_comes_with_a_warning(void **state)
{
    device.max_work_group_size = 32;
    declare("'n'", "'default': {'T': 64},");
    assert_true(cJSON_IsNull(json_at(expect("'n': 32", "default", 64), "message")));
    assert_contains(text_at(expect("'n': 100", "default", 64), "message"), "work-groups of 64 items");
}

static void staleness_is_borrowed_too(void **state)
{
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }, { 4, 150 }));
    assert_false(hone_json_flag(expect("'n': 200", "nearest", 8), "stale"));
    device.fingerprint[1] = '2';
    assert_true(hone_json_flag(expect("'n': 200", "nearest", 8), "stale"));
    assert_contains(why(expect("'n': 100", "exact", 8)), "was \\\"v1\\\", and is now \\\"v2\\\"");
    tuned("'n': 400", HISTORY({ 4, 100 }, { 8, 150 }));
    expect("'n': 200", "nearest", 4);
    declare("'n'", "'options': ['-cl-mad-enable'],");
    assert_contains(text_at(expect("'n': 500", "nearest", 4), "message"), "the operation has changed");
}

static void an_answer_that_became_invalid_is_not_served(void **state)
{
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }));
    declare("'n'", "'options': ['-cl-mad-enable'], 'constraints': ['T < 8'],");
    assert_contains(text_at(expect("'n': 100", "default", 1), "message"), "no longer applies: rejected by");
}

static bool count_row(void *count, const struct hone_answer_row *row)
{
    ++*(int *)count;
    return true;
}

/* The answers that the daemon would keep in memory. */
static int scanned(void)
{
    struct hone_problem problem;
    int count = 0;
    assert_ok(hone_problem_parse(op, request("'n': 1", ""), &problem, &err));
    assert_ok(hone_store_scan_answers(catalog.store, &problem, &device, count_row, &count, &err));
    return count;
}

static void count_change(void *count, int64_t problem)
{
    ++*(int *)count;
}

static void a_winner_that_an_unfinished_job_has_refuted_is_not_served(void **state)
{
    struct hone_new_answer unused;
    static int changes;
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }, { 4, 150 }));
    device.fingerprint[1] = '2';
    tried("'n': 100", HISTORY({ 2, -HONE_TRIAL_WRONG }), &unused);
    expect("'n': 100", "exact", 8);
    assert_int_equal(scanned(), 1);
    tried("'n': 100", HISTORY({ 8, -HONE_TRIAL_WRONG }), &unused);
    assert_contains(text_at(expect("'n': 100", "nearest", 4), "message"), "latest trial has the status 'wrong'");
    assert_int_equal(scanned(), 0);
    device.fingerprint[1] = '1';
    expect("'n': 100", "exact", 8);
    assert_int_equal(scanned(), 1);

    hone_store_on_change(catalog.store, count_change, &changes);
    tried("'n': 101", HISTORY({ 4, -HONE_TRIAL_LAUNCH }), &unused);
    assert_ok(hone_store_set_state(catalog.store, job, HONE_CANCELLED, NULL, &err));
    assert_int_equal(changes, 1);
}

static cJSON *pin(const char *settings, const char *members)
{
    return hone_answer_pin(&catalog, request(settings, members), &err);
}

static void a_pin_outlasts_tuning_until_it_is_refuted(void **state)
{
    declare("'n'", "");
    assert_true(cJSON_IsNull(json_at(got(pin("'n': 100", "'config': {'T': 4},")), "time_ns")));
    tuned("'n': 100", HISTORY({ 8, 100 }, { 4, 150 }));
    const cJSON *answer = expect("'n': 100", "exact", 4);
    assert_true(hone_json_flag(answer, "pinned"));
    assert_int_equal(integer_at(answer, "time_ns"), 150);
    assert_false(hone_json_flag(expect("'n': 101", "nearest", 8), "pinned"));

    declare("'n'", "'constraints': ['T != 4'],");
    assert_contains(text_at(expect("'n': 100", "exact", 8), "message"), "the pinned config no longer applies");
    declare("'n'", "");
    expect("'n': 100", "exact", 4);
    tuned("'n': 100", HISTORY({ 8, 100 }, { 4, -HONE_TRIAL_WRONG }));
    assert_false(hone_json_flag(expect("'n': 100", "exact", 8), "pinned"));
}

static void a_bad_pin_is_refused_and_changes_nothing(void **state)
{
    static const char *const cases[][2] = {
        { "'config': {'T': 64},", "T != 64" },    { "'config': {'T': 12},", "not in its list" },
        { "'config': {'T': 2},", "'crash'" },     { "'config': {'T': 'wide'},", "T: " },
        { "'config': {'TILE': 4},", "TILE" },     { "'operation': 'mime',", "did you mean 'mine'" },
        { "'config': {'T': 128},", "allows 32" },
    };
    device.max_work_group_size = 32;
    declare("'n'", "'constraints': ['T != 64'],");
    tuned("'n': 100", HISTORY({ 8, 100 }, { 2, -HONE_TRIAL_CRASH }, { 24, 120 }));
    got(pin("'n': 100", "'config': {'T': 24},"));
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        assert_null(pin("'n': 100", cases[i][0]));
        assert_contains(err.message, cases[i][1]);
    }
    expect("'n': 100", "exact", 24);
}

static int64_t random_size(uint64_t *seed, unsigned doublings)
{
    return (int64_t)exp2((double)hone_random_below(seed, 4ULL * doublings + 1) / 4);
}

static void a_borrowed_config_is_always_valid(void **state)
{
    uint64_t seed = 1;
    int borrowed = 0;
    device.max_work_group_size = 32;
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
            got(hone_answer_look_up(&catalog, request(format("'n': %lld, 'm': %lld", n, m), ""), &err));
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

enum { STORED = 250 };
struct stored {
    int64_t problem, shape[HONE_MAX_DIMS]; /* the problem is 0 unless it has an answer in the family under test */
};

static void fill_family(struct stored *stored, uint64_t *seed)
{
    for (size_t i = 0; i < STORED; i++) {
        char *settings = hone_random_below(seed, 4) ? "'step': 1" : "'step': 2";
        bool other_family = strchr(settings, '2'), withdrawn = hone_random_below(seed, 5) == 0;
        for (size_t d = 0; d < op->shape_count; d++) {
            stored[i].shape[d] = random_size(seed, op->shape_count == 1 ? 52 : 8);
            settings = format("%s, '%s': %lld", settings, op->shape[d], (long long)stored[i].shape[d]);
        }
        int64_t problem = tuned(settings, HISTORY({ 1, 100 }));
        if (withdrawn)
            tuned(settings, HISTORY({ 1, -HONE_TRIAL_WRONG }));
        for (size_t earlier = 0; earlier < i; earlier++)
            stored[earlier].problem = stored[earlier].problem == problem ? 0 : stored[earlier].problem;
        stored[i].problem = other_family || withdrawn ? 0 : problem;
    }
}

/* Infinite for a shape that must not be found. */
static double distance_to(const struct stored *stored, const struct hone_problem *asked,
                          const struct hone_shape_range *range)
{
    double distance = stored->problem ? 0 : INFINITY;
    for (size_t d = 0; d < op->shape_count; d++)
        distance += stored->shape[d] < range->least[d] || stored->shape[d] > range->most[d]
                        ? INFINITY
                        : fabs(log2((double)stored->shape[d]) - log2((double)asked->shape[d]));
    return distance;
}

/* Returns how many neighbours there were. */
static size_t compare_with_a_scan(const struct stored *stored, uint64_t *seed)
{
    struct hone_problem asked = { .signature = op };
    struct hone_shape_range range = { 0 };
    struct hone_neighbours found = { 0 };
    struct hone_site site;
    bool taken[STORED] = { false };
    for (size_t d = 0; d < op->shape_count; d++) {
        asked.shape[d] = random_size(seed, op->shape_count == 1 ? 52 : 8);
        range.least[d] = 1 + (asked.shape[d] - 1) / random_size(seed, 9);
        range.most[d] = asked.shape[d] * random_size(seed, 9);
    }
    assert_ok(hone_store_site(catalog.store, &asked, &device, &site, &err));
    int64_t family = integer_at(got(hone_store_kin(catalog.store, &asked, site.model, &err)), "0.family");
    assert_ok(hone_store_nearest(catalog.store, family, &asked, &range, &found, &err));
    for (size_t rank = 0; rank < HONE_MAX_NEIGHBOURS; rank++) {
        double least = INFINITY, claimed = INFINITY;
        for (size_t i = 0; i < STORED; i++) {
            double distance = taken[i] ? INFINITY : distance_to(&stored[i], &asked, &range);
            least = fmin(least, distance);
            if (rank < found.count && stored[i].problem == found.items[rank].site.problem) {
                claimed = distance;
                taken[i] = true;
            }
        }
        assert_true(rank < found.count ? claimed - least < 1e-9 && fabs(found.items[rank].distance - least) < 1e-9
                                       : isinf(least));
    }
    return found.count;
}

static void the_index_agrees_with_a_scan(void **state)
{
    static const char *const sizes[] = { "'n'", "'n', 'b', 'k'", "'w', 'n', 'c', 'h', 'k', 'r'" };
    static struct stored stored[STORED];
    uint64_t seed = 2;
    for (size_t i = 0; i < HONE_COUNT(sizes); i++) {
        size_t neighbours = 0;
        declare(sizes[i], "");
        fill_family(stored, &seed);
        for (int asked = 0; asked < 100; asked++)
            neighbours += compare_with_a_scan(stored, &seed);
        assert_in_range(neighbours, 300, 800);
    }
}

static void *ask_often(void *params)
{
    struct hone_error error;
    for (int i = 0; i < 200; i++) {
        cJSON *answer = hone_answer_look_up(&catalog, params, &error);
        bool right = hone_json_number(hone_json_get(answer, "config"), "T", 0) == 8;
        cJSON_Delete(answer);
        if (!right)
            return NULL;
    }
    return params;
}

static void threads_look_up_while_the_operation_is_replaced(void **state)
{
    pthread_t threads[4];
    declare("'n'", "");
    tuned("'n': 100", HISTORY({ 8, 100 }));
    for (size_t i = 0; i < HONE_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, ask_often, request(i % 2 ? "'n': 100" : "'n': 90", "")), 0);
    for (int i = 0; i < 100; i++)
        declare("'n'", format("'constraints': ['T < %d'],", 9 + i));
    for (size_t i = 0; i < HONE_COUNT(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static void a_reader_needs_a_store_and_a_listing_and_sees_later_writes(void **state)
{
    struct hone_catalog reader;
    assert_int_equal(hone_reader_open(&reader, "absent.db", &err), HONE_NOT_FOUND);
    declare("'n'", "");
    assert_ok(hone_reader_open(&reader, PATH, &err));
    assert_null(hone_answer_look_up(&reader, request("'n': 100", ""), &err));
    assert_int_equal(err.code, HONE_DEVICE);
    const char *described = print_json(keep_json(hone_device_to_json(&device)));
    assert_ok(hone_store_set_listing(catalog.store, parse_json(format("{\"devices\": [%s]}", described)), &err));
    assert_int_equal(integer_at(got(hone_answer_look_up(&reader, request("'n': 100", ""), &err)), "config.T"), 1);
    tuned("'n': 90", HISTORY({ 8, 100 }, { 4, 110 }));
    declare("'n'", "'constraints': ['T < 8'],");
    assert_int_equal(integer_at(got(hone_answer_look_up(&reader, request("'n': 100", ""), &err)), "config.T"), 4);
    hone_reader_close(&reader);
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
        answers_test(an_aligned_winner_is_withheld_once_its_buffer_may_lie_anywhere),
        answers_test(a_default_that_the_device_cannot_launch_comes_with_a_warning),
        answers_test(staleness_is_borrowed_too),
        answers_test(an_answer_that_became_invalid_is_not_served),
        answers_test(a_winner_that_an_unfinished_job_has_refuted_is_not_served),
        answers_test(a_pin_outlasts_tuning_until_it_is_refuted),
        answers_test(a_bad_pin_is_refused_and_changes_nothing),
        answers_test(a_borrowed_config_is_always_valid),
        answers_test(the_index_agrees_with_a_scan),
        answers_test(threads_look_up_while_the_operation_is_replaced),
        answers_test(a_reader_needs_a_store_and_a_listing_and_sees_later_writes),
    };
    return cmocka_run_group_tests_name("answers", tests, NULL, NULL);
}
