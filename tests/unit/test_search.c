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

static void local_search_beats_random_on_a_smooth_function(void **state)
{
    double local = 0, random = 0;
    add_large_arm();
    for (uint64_t seed = 0; seed < 20; seed++) {
        local += follow("local", seed, 100).best - 100;
        random += follow("random", seed, 100).best - 100;
    }
    if (local > random / 2)
        give_up("local search ends %g above the best, and random %g", local / 20, random / 20);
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
        search_test(local_search_beats_random_on_a_smooth_function),
        search_test(suited_defaults_come_first_then_hints),
        search_test(without_a_budget_it_stops_when_gains_do),
        search_test(an_unknown_strategy_gets_a_suggestion),
    };
    return cmocka_run_group_tests_name("search", tests, NULL, NULL);
}
