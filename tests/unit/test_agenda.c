/* The order and the time of a night's jobs, over random lanes. */
#include "core/random.h"
#include "tests/support/test.h"
#include "tools/nightly/lane.h"

#include <math.h>

#define ITEMS 60
#define SEEDS 300

static struct night_item random_item(struct night_group *groups, uint64_t *random)
{
    static const char *const rows[] = {
        "{'answer': {'time_ns': 900}, 'checked': '2026-01-02', 'valid': 100, 'tried': 10}",
        "{'answer': {'time_ns': 500}, 'checked': '2026-01-01', 'valid': 100, 'tried': 100}",
        "{'answer': {'time_ns': 700}, 'stale': 'driver', 'valid': 100, 'tried': 100}",
        "{'answer': {'time_ns': 700}, 'stale': 'source', 'pinned': true}",
        "{'withdrawn': true}",
        "{'flops': 1000}",
        "{'message': 'it cannot run'}",
    };
    return (struct night_item){ .group = &groups[hone_random_below(random, 3)],
                                .row = parse_json(quoted(rows[hone_random_below(random, HONE_COUNT(rows))])),
                                .weight = pow(10, (double)hone_random_below(random, 5)) - 1,
                                .is_miss = hone_random_below(random, 4) == 0,
                                .missed_ns = (double)hone_random_below(random, 1000) };
}

static void assert_sound(struct night_lane *lane, const struct night_batch *batch, double left)
{
    assert_true(batch->count > 0 && batch->seconds > 0 && batch->seconds <= left);
    for (size_t i = 0; i < batch->count; i++) {
        const cJSON *row = lane->chosen[i]->row;
        assert_ptr_equal(lane->chosen[i]->group, batch->group);
        assert_null(hone_json_get(row, "message"));
        assert_true(batch->phase == NIGHT_CHECK || !hone_json_flag(row, "pinned"));
        assert_true(batch->phase == NIGHT_CHECK || !night_wants_check(lane->chosen[i]));
        assert_true(batch->phase != NIGHT_DEEPEN || integer_at(row, "tried") < integer_at(row, "valid"));
    }
    for (size_t i = 0; batch->phase != NIGHT_CHECK && i < lane->count; i++)
        assert_true(night_tuning_phase(&lane->items[i]) >= batch->phase);
    bool routine_check = batch->phase == NIGHT_CHECK && night_tuning_phase(lane->chosen[0]) == NIGHT_NOTHING;
    for (size_t i = 0; routine_check && i < lane->count; i++)
        assert_true(!night_wants_check(&lane->items[i]) ||
                    strcmp(hone_json_text(lane->items[i].row, "checked", ""),
                           hone_json_text(lane->chosen[0]->row, "checked", "")) >= 0);
}

/* Plays a night in which a check takes `check_seconds` and a search all its time. */
static void play(struct night_lane *lane, double left, double check_seconds)
{
    struct night_batch batch;
    for (int jobs = 0; night_next(lane, left, &batch); jobs++) {
        assert_true(jobs < 2 * ITEMS);
        assert_sound(lane, &batch, left);
        if (batch.phase == NIGHT_CHECK) {
            batch.count = (size_t)fmin((double)batch.count, ceil(batch.seconds / check_seconds));
            batch.seconds = (double)batch.count * check_seconds;
        }
        for (size_t i = 0; i < batch.count; i++) {
            lane->chosen[i]->check_is_settled = true;
            lane->chosen[i]->spent |= batch.phase != NIGHT_CHECK;
        }
        lane->seconds[batch.phase] += batch.seconds;
        left -= batch.seconds;
    }
}

static void jobs_keep_their_order_and_the_window(void **state)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t random = seed;
        struct night_group groups[3] = { 0 };
        struct night_item items[ITEMS], *chosen[ITEMS];
        struct night_lane lane = { .items = items, .chosen = chosen, .count = ITEMS, .simulated = seed % 2 };
        lane.twins = (double)(1 + hone_random_below(&random, 3));
        for (size_t i = 0; i < ITEMS; i++)
            items[i] = random_item(groups, &random);
        double window = pow(10, (double)hone_random_below(&random, 6));
        bool slow_checks = seed % 4 < 2;
        play(&lane, window, window / (slow_checks ? 20 : 1000));
        assert_true(!slow_checks || lane.seconds[NIGHT_CHECK] >= 0.4 * window);
        assert_true(lane.seconds[NIGHT_STALE] > 0); /* although the checks alone would fill the window */
        for (size_t i = 0; !slow_checks && window >= 1e4 && i < ITEMS; i++)
            assert_true(night_tuning_phase(&items[i]) >= NIGHT_DEEPEN);
        release_kept(state);
    }
}

static void a_light_suite_has_its_deeper_turn_before_a_heavy_one_has_a_second(void **state)
{
    struct night_group groups[2] = { 0 };
    struct night_item items[2], *chosen[2];
    struct night_lane lane = { .items = items, .chosen = chosen, .count = 2, .twins = 1 };
    struct night_batch batch;
    for (size_t i = 0; i < 2; i++)
        items[i] =
            (struct night_item){ .group = &groups[i],
                                 .weight = i ? 1 : 100,
                                 .check_is_settled = true,
                                 .row = parse_json(quoted("{'answer': {'time_ns': 9}, 'valid': 99, 'tried': 9}")) };
    for (size_t turn = 0; turn < 4; turn++) {
        assert_true(night_next(&lane, 1000, &batch));
        assert_ptr_equal(batch.group, &groups[turn % 2]);
        chosen[0]->deeper_turns++;
    }
    release_kept(state);
}

static void an_answer_that_tuning_withdraws_is_a_regression(void **state)
{
    struct night_group group = { .suite = "suite" };
    struct night_item items[2], *chosen[2] = { &items[0], &items[1] };
    struct night_lane lane = { .items = items, .chosen = chosen, .count = 2, .outcome = keep_json(cli_outcome_new()) };
    const char *problem = "'op': 'a/b', 'tensors': {}, 'attributes': {}, 'shape'";
    for (size_t i = 0; i < 2; i++)
        items[i] =
            (struct night_item){ .group = &group, .row = parse_json(quoted(format("{%s: {'n': %zu}}", problem, i))) };
    night_absorb_history(&lane, &(struct night_batch){ NIGHT_DEEPEN, &group, 2, 1 },
                         parse_json(quoted(format("[{%1$s: {'n': 0}, 'event': 'replaced'}, {%1$s: {'n': 1},"
                                                  " 'event': 'withdrawn', 'cause': 'driver', 'message': 'wrong: C'}]",
                                                  problem))));
    assert_int_equal(size_at(lane.outcome, "findings"), 1);
    assert_string_equal(text_at(lane.outcome, "findings.0.kind"), "wrong");
    assert_int_equal(integer_at(lane.outcome, "findings.0.shape.n"), 1);
    assert_true(cJSON_IsTrue(json_at(lane.outcome, "findings.0.regression")));
    release_kept(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_keep_their_order_and_the_window),
        cmocka_unit_test(a_light_suite_has_its_deeper_turn_before_a_heavy_one_has_a_second),
        cmocka_unit_test(an_answer_that_tuning_withdraws_is_a_regression),
    };
    return cmocka_run_group_tests_name("agenda", tests, NULL, NULL);
}
