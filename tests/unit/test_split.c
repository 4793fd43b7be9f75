/* Cutting a night into shards for Slurm. */
#include "core/random.h"
#include "ops/builtin.h"
#include "tests/support/test.h"
#include "tools/slurm/array.h"

#include <math.h>

#define MAX_ITEMS 300
#define MAX_SHARDS 40

static void no_shard_could_give_an_item_to_the_lightest(void **state)
{
    for (uint64_t seed = 0; seed < 500; seed++) {
        uint64_t random = seed;
        size_t count = 1 + hone_random_below(&random, MAX_ITEMS), owners[MAX_ITEMS], again[MAX_ITEMS];
        size_t shards = 1 + hone_random_below(&random, count < MAX_SHARDS ? count : MAX_SHARDS);
        double costs[MAX_ITEMS], totals[MAX_SHARDS] = { 0 }, lightest = INFINITY;
        for (size_t i = 0; i < count; i++)
            costs[i] = floor(pow(1000, hone_random_unit(&random) * (double)(seed % 3) / 2));
        assert_true(slurm_balance(costs, count, shards, owners) && slurm_balance(costs, count, shards, again));
        assert_memory_equal(owners, again, count * sizeof *owners);
        for (size_t i = 0; i < count; i++) {
            assert_in_range(owners[i], 0, shards - 1);
            totals[owners[i]] += costs[i];
        }
        for (size_t i = 0; i < shards; i++)
            lightest = fmin(lightest, totals[i]);
        assert_true(lightest > 0);
        for (size_t i = 0; i < count; i++)
            assert_true(totals[owners[i]] - costs[i] <= lightest);
    }
}

static const cJSON *known_gemm(void)
{
    cJSON *known = keep_json(cJSON_CreateArray()), *entry = hone_json_push_object(known);
    cJSON_AddStringToObject(entry, "op", "gemm/basic");
    hone_json_put_copy(entry, "document", hone_builtin_signature("gemm/basic", NULL)->document);
    return known;
}

/* Each problem's m is its place among all, from 1. */
static cJSON *random_work(uint64_t *random, int *count)
{
    cJSON *work = parse_json(quoted("{'key': 'tonight', 'suites': []}"));
    for (uint64_t suites = 1 + hone_random_below(random, 4); suites > 0; suites--) {
        cJSON *suite =
            cJSON_Parse(quoted(format("{'name': 'after %d', 'request': {'op': 'gemm'}, 'problems': []}", *count)));
        for (uint64_t problems = hone_random_below(random, 12); problems > 0; problems--)
            cJSON_AddItemToArray(
                hone_json_get(suite, "problems"),
                cJSON_Parse(quoted(format("{'shape': {'m': %d, 'n': %d, 'k': 65536}, 'from': '%s'}", ++*count,
                                          1 << hone_random_below(random, 17), text_at(suite, "name")))));
        cJSON_AddItemToArray(hone_json_get(work, "suites"), suite);
    }
    return work;
}

static size_t mark_problems(const cJSON *work, int *times_seen)
{
    const cJSON *suite, *problem;
    long long last = 0;
    size_t count = 0;
    assert_string_equal(text_at(work, "key"), "tonight");
    cJSON_ArrayForEach (suite, json_at(work, "suites")) {
        assert_true(size_at(suite, "problems") > 0);
        assert_string_equal(text_at(suite, "request.op"), "gemm");
        cJSON_ArrayForEach (problem, json_at(suite, "problems")) {
            assert_string_equal(text_at(problem, "from"), text_at(suite, "name"));
            assert_true(integer_at(problem, "shape.m") > last);
            times_seen[last = integer_at(problem, "shape.m")]++;
            count++;
        }
    }
    return count;
}

static void each_problem_goes_to_one_shard_under_its_suite_and_in_order(void **state)
{
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct slurm_split split;
        struct hone_error err;
        uint64_t random = seed;
        int count = 0, times_seen[64] = { 0 };
        const cJSON *work = random_work(&random, &count);
        const char *before = print_json(work);
        size_t shards = 1 + hone_random_below(&random, 20);
        double shares = 0;
        assert_int_equal(slurm_split(work, known_gemm(), shards, &split, &err), HONE_OK);
        assert_int_equal(split.count, shards < (size_t)count ? shards : (size_t)count);
        for (size_t i = 0; i < split.count; i++) {
            assert_int_equal(mark_problems(parse_json(print_json(split.parts[i].work)), times_seen),
                             split.parts[i].problems);
            assert_true(split.parts[i].problems > 0);
            shares += split.parts[i].share;
        }
        for (int m = 1; m <= count; m++)
            assert_int_equal(times_seen[m], 1);
        assert_true(count == 0 || fabs(shares - 1) < 1e-9);
        slurm_split_clear(&split);
        assert_string_equal(print_json(work), before);
    }
}

static void a_large_problem_costs_more_and_an_unreadable_one_the_least(void **state)
{
    const cJSON *suite = parse_json(quoted("{'request': {'op': 'gemm'}, 'problems': ["
                                           "{'shape': {'m': 8, 'n': 8, 'k': 8}},"
                                           "{'shape': {'m': 4000, 'n': 4000, 'k': 3000}}, {'shape': {'w': 4000}}]}"));
    double costs[3];
    assert_int_equal(slurm_suite_costs(suite, known_gemm(), costs), 3);
    assert_true(fabs(costs[0] - 1) < 1e-3 && costs[1] == 5 && costs[2] == 1);
    assert_int_equal(slurm_suite_costs(suite, NULL, costs), 3);
    assert_true(costs[1] == 1);
}

static void time_limits_are_read_and_leave_time_to_hand_back(void **state)
{
    assert_true(slurm_parse_time("1:59\n") == 119 && slurm_parse_time("2:00:08") == 7208);
    assert_true(slurm_parse_time("3-01:00:09") == 3 * 86400 + 3609);
    assert_true(isinf(slurm_parse_time("UNLIMITED")) && isinf(slurm_parse_time("")));
    for (int limit = 1; limit < 100000; limit *= 2) {
        assert_true(slurm_tuning_seconds(limit) < limit - fmin(9, limit / 4.0));
        assert_true(slurm_tuning_seconds(limit) >= fmax(limit - 300, limit / 2.0));
    }
    assert_true(isinf(slurm_tuning_seconds(INFINITY)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_shard_could_give_an_item_to_the_lightest),
        cmocka_unit_test(each_problem_goes_to_one_shard_under_its_suite_and_in_order),
        cmocka_unit_test(a_large_problem_costs_more_and_an_unreadable_one_the_least),
        cmocka_unit_test(time_limits_are_read_and_leave_time_to_hand_back),
    };
    return cmocka_run_group_tests(tests, NULL, release_kept);
}
