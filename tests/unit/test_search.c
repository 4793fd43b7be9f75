/* Search strategies, on made-up times. */
#include "daemon/search/search.h"
#include "tests/support/test.h"

#include <math.h>

#define search_test(function) cmocka_unit_test_teardown(function, clean_up)
#define MAX_ARMS 4

static const char *const strategies[] = { "auto", "exhaustive", "random", "local", "genetic", "annealing" };

static struct hone_operation *operations[MAX_ARMS];
static struct hone_problem problems[MAX_ARMS];
static struct hone_arm arms[MAX_ARMS];
static size_t arm_count;
static struct hone_search *search;
static struct hone_error err;

static int clean_up(void **state)
{
    hone_search_free(search);
    search = NULL;
    while (arm_count > 0) {
        hone_space_free(arms[--arm_count].space);
        hone_operation_free(operations[arm_count]);
    }
    return release_kept(state);
}

static void add_arm(const char *space, bool suited)
{
    static const struct hone_device_info device;
    struct hone_binding binding;
    const char *text = format("{'kind': 'toy', 'source_text': '', 'launches': [{'kernel': 'k', 'global': 1}],"
                              " 'args': [{'name': 'out', 'dtype': 'fp32', 'size': 1, 'access': 'write'}], %s}",
                              space);
    struct hone_operation *op = operations[arm_count] = hone_operation_parse(parse_json(quoted(text)), &err);
    problems[arm_count].signature = op;
    if (!op || hone_bind(&binding, op, &problems[arm_count], &device, &err) != HONE_OK)
        give_up("%s", err.message);
    arms[arm_count++] = (struct hone_arm){ hone_space_new(&binding, HONE_WHOLE_SPACE, &err), suited };
}

static void add_large_arm(void)
{
    add_arm("'params': {'A': 'range(16)', 'B': 'range(16)', 'C': 'range(16)', 'D': 'range(16)'},"
            " 'constraints': ['A + B < 24']",
            true);
}

static void start(const char *strategy, uint64_t seed, bool open_ended)
{
    hone_search_free(search);
    struct hone_search_options options = { hone_strategy_find(strategy, &err), seed, .open_ended = open_ended };
    search = hone_search_new(arms, arm_count, options);
    assert_non_null(search);
}

/* Smooth, and 100 at its lowest. */
static double bowl(const struct hone_candidate *candidate)
{
    static const double lowest[] = { 11, 5, 9, 13 };
    double time = 100;
    for (size_t p = 0; p < HONE_COUNT(lowest); p++)
        time += pow(candidate->config.at[p] - lowest[p], 2);
    return time;
}

struct course {
    double best;
    struct hone_hash order;
};

static struct course follow(const char *strategy, uint64_t seed, int trials)
{
    struct course course = { INFINITY, { "" } };
    struct hone_candidate candidate;
    start(strategy, seed, false);
    for (int i = 0; i < trials; i++) {
        assert_true(hone_search_ask(search, &candidate));
        hone_search_tell(search, &candidate, bowl(&candidate));
        course.best = fmin(course.best, bowl(&candidate));
        course.order = hone_hash_chain(course.order, hone_hash_bytes(&candidate.config, sizeof candidate.config).text);
    }
    return course;
}

/* Asks in batches, and fails every third trial. */
static size_t visit_all(size_t batch_size)
{
    bool visited[MAX_ARMS][8][8][8] = { 0 };
    struct hone_candidate batch[8];
    size_t total = 0;
    for (size_t asked = batch_size; asked == batch_size;) {
        for (asked = 0; asked < batch_size && hone_search_ask(search, &batch[asked]);)
            asked++;
        for (const struct hone_candidate *candidate = batch; candidate < batch + asked; candidate++) {
            const uint32_t *at = candidate->config.at;
            assert_true(hone_space_allows(arms[candidate->arm].space, &candidate->config));
            assert_false(visited[candidate->arm][at[0]][at[1]][at[2]]);
            visited[candidate->arm][at[0]][at[1]][at[2]] = true;
            hone_search_tell(search, candidate, ++total % 3 ? bowl(candidate) : 0);
        }
    }
    return total;
}

static void every_strategy_visits_each_valid_config_once(void **state)
{
    add_arm("'params': {'A': 'range(8)', 'B': 'range(8)', 'C': 'range(8)'}, 'constraints': ['A < B']", true);
    add_arm("'params': {'A': [1, 2]}, 'constraints': ['A > 2']", true);
    add_arm("'params': {}", false);
    add_arm("'params': {'A': 'range(8)', 'B': [5], 'C': 'range(8)'}, 'constraints': ['A + C == 7']", false);
    for (size_t s = 0; s < HONE_COUNT(strategies); s++) {
        for (uint64_t seed = 0; seed < 6; seed++) {
            start(strategies[s], seed, false);
            assert_int_equal(visit_all(1 + seed), 28 * 8 + 0 + 1 + 8);
        }
    }
}

static void an_empty_space_ends_at_once(void **state)
{
    add_arm("'params': {'A': [1, 2]}, 'constraints': ['False']", true);
    for (size_t s = 0; s < HONE_COUNT(strategies); s++) {
        start(strategies[s], 0, true);
        assert_int_equal(visit_all(1), 0);
    }
}

static void what_was_told_is_not_asked_for(void **state)
{
    add_arm("'params': {'A': 'range(8)'}", true);
    for (size_t s = 0; s < HONE_COUNT(strategies); s++) {
        start(strategies[s], 0, true);
        hone_search_tell(search, &(struct hone_candidate){ 0 }, 5);
        assert_int_equal(visit_all(1), 7);
    }
}

static void a_seed_gives_one_course(void **state)
{
    add_large_arm();
    for (size_t s = 0; s < HONE_COUNT(strategies); s++) {
        struct course first = follow(strategies[s], 7, 40), again = follow(strategies[s], 7, 40);
        struct course other = follow(strategies[s], 8, 40);
        assert_string_equal(first.order.text, again.order.text);
        assert_int_equal(strcmp(first.order.text, other.order.text) == 0, strcmp(strategies[s], "exhaustive") == 0);
    }
}

static double mean_excess(const char *strategy, int trials)
{
    double excess = 0;
    for (uint64_t seed = 0; seed < 10; seed++)
        excess += (follow(strategy, seed, trials).best - 100) / 10;
    return excess;
}

static void learning_beats_random_on_a_smooth_function(void **state)
{
    static const struct {
        const char *strategy;
        int trials;
    } learners[] = { { "auto", 30 }, { "local", 100 }, { "genetic", 150 }, { "annealing", 150 } };
    add_large_arm();
    for (size_t i = 0; i < HONE_COUNT(learners); i++) {
        double excess = mean_excess(learners[i].strategy, learners[i].trials);
        double random = mean_excess("random", learners[i].trials);
        if (excess > random / 2)
            give_up("%s ends %g above the best, and random %g", learners[i].strategy, excess, random);
    }
}

struct tally {
    double best;
    int failed, by_arm[MAX_ARMS];
};

static struct tally run(double (*time_of)(const struct hone_candidate *), int batches, int batch_size)
{
    struct tally tally = { .best = INFINITY };
    struct hone_candidate batch[8];
    while (batches-- > 0) {
        for (int i = 0; i < batch_size; i++)
            assert_true(hone_search_ask(search, &batch[i]));
        for (int i = 0; i < batch_size; i++) {
            double time = time_of(&batch[i]);
            assert_true(hone_space_allows(arms[batch[i].arm].space, &batch[i].config));
            hone_search_tell(search, &batch[i], time);
            tally.best = time > 0 ? fmin(tally.best, time) : tally.best;
            tally.failed += time == 0;
            tally.by_arm[batch[i].arm]++;
        }
    }
    return tally;
}

static void the_model_learns_in_batches(void **state)
{
    add_large_arm();
    start("auto", 1, false);
    assert_true(run(bowl, 12, 6).best <= 102);
}

static void the_model_needs_no_list_of_the_space(void **state)
{
    add_arm("'params': {'A': 'range(32)', 'B': 'range(32)', 'C': 'range(32)', 'D': 'range(32)', 'E': 'range(999)',"
            " 'F': [0.5, -1.5, 2.5], 'G': ['x', 'y', 'z']}, 'constraints': ['(A + B + C + D + E) % 3 != 1']",
            true);
    start("auto", 1, false);
    assert_false(hone_space_size(arms[0].space).indexed);
    assert_true(run(bowl, 100, 1).best <= 110);
}

/* Over half the space fails, and the slope leads into that half. */
static double cliff(const struct hone_candidate *candidate)
{
    return candidate->config.at[3] > 6 ? 0 : bowl(candidate);
}

static void the_model_learns_what_fails(void **state)
{
    add_large_arm();
    start("auto", 1, false);
    struct tally tally = run(cliff, 100, 1);
    assert_in_range(tally.failed, 1, 30);
    assert_true(tally.best <= 100 + 7 * 7 + 2);
}

static double second_is_faster(const struct hone_candidate *candidate)
{
    return bowl(candidate) * (candidate->arm == 1 ? 1 : 3);
}

static void the_faster_operation_gets_most_trials(void **state)
{
    add_large_arm();
    add_large_arm();
    start("auto", 1, false);
    assert_in_range(run(second_is_faster, 60, 1).by_arm[1], 45, 59);
}

static double dome(const struct hone_candidate *candidate)
{
    return 1e6 / bowl(candidate);
}

static double excess_with_prior(double (*elsewhere)(const struct hone_candidate *), int trials)
{
    struct hone_prior_trial prior[100] = { 0 };
    double excess = 0;
    for (uint64_t seed = 0; seed < 4; seed++) {
        uint64_t random = ~seed;
        for (size_t i = 0; i < HONE_COUNT(prior); i++) {
            assert_true(hone_space_sample(arms[0].space, &random, &prior[i].candidate.config));
            prior[i].time_ns = 7 * elsewhere(&prior[i].candidate);
        }
        start("auto", seed, false);
        hone_search_prior(search, prior, HONE_COUNT(prior));
        excess += (run(bowl, trials, 1).best - 100) / 4;
    }
    return excess;
}

static void a_good_prior_helps_and_a_bad_one_is_dropped(void **state)
{
    add_large_arm();
    assert_true(excess_with_prior(bowl, 8) < mean_excess("auto", 8) / 4);
    assert_true(excess_with_prior(dome, 30) < mean_excess("random", 30) / 2);
}

static void a_covered_space_is_searched_blind_unless_time_may_run_out(void **state)
{
    add_arm("'params': {'A': 'range(8)'}", true);
    for (int i = 0; i < 4; i++) {
        struct hone_search_options options = { hone_strategy_find("auto", &err), .trials = 7 + i % 2, .timed = i >= 2 };
        hone_search_free(search);
        search = hone_search_new(arms, arm_count, options);
        assert_int_equal(hone_search_is_blind(search), i == 1);
    }
}

static void suited_defaults_come_first_then_hints(void **state)
{
    static const struct hone_candidate expected[] = { { 1, { { 3 } } }, { 1, { { 6 } } }, { 0, { { 2 } } } };
    struct hone_candidate candidate;
    add_arm("'params': {'A': 'range(8)'}, 'default': {'A': 2}", false);
    add_arm("'params': {'A': 'range(8)'}, 'default': {'A': 3}", true);
    start("auto", 0, false);
    hone_search_hint(search, &expected[0]);
    hone_search_hint(search, &expected[1]);
    for (size_t i = 0; i < HONE_COUNT(expected); i++) {
        assert_true(hone_search_ask(search, &candidate));
        assert_int_equal(candidate.arm, expected[i].arm);
        assert_int_equal(candidate.config.at[0], expected[i].config.at[0]);
    }
}

static int trials_without_a_budget(double gain_per_trial)
{
    struct hone_candidate candidate;
    int trials = 0;
    start("auto", 0, true);
    while (hone_search_ask(search, &candidate))
        hone_search_tell(search, &candidate, 1e9 / pow(gain_per_trial, trials++));
    return trials;
}

static void without_a_budget_it_stops_when_gains_do(void **state)
{
    add_large_arm();
    assert_in_range(trials_without_a_budget(1), 20, 60);
    assert_in_range(trials_without_a_budget(1.05), 150, 300);
}

static void an_unknown_strategy_gets_a_suggestion(void **state)
{
    assert_null(hone_strategy_find("randm", &err));
    assert_contains(err.message, "did you mean 'random'?");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        search_test(every_strategy_visits_each_valid_config_once),
        search_test(an_empty_space_ends_at_once),
        search_test(what_was_told_is_not_asked_for),
        search_test(a_seed_gives_one_course),
        search_test(learning_beats_random_on_a_smooth_function),
        search_test(the_model_learns_in_batches),
        search_test(the_model_needs_no_list_of_the_space),
        search_test(the_model_learns_what_fails),
        search_test(the_faster_operation_gets_most_trials),
        search_test(a_good_prior_helps_and_a_bad_one_is_dropped),
        search_test(a_covered_space_is_searched_blind_unless_time_may_run_out),
        search_test(suited_defaults_come_first_then_hints),
        search_test(without_a_budget_it_stops_when_gains_do),
        search_test(an_unknown_strategy_gets_a_suggestion),
    };
    return cmocka_run_group_tests_name("search", tests, NULL, NULL);
}
