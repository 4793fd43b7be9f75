/* The order and the time of a night's jobs, over random lanes. */
#include "core/random.h"
#include "tests/support/test.h"
#include "tools/nightly/lane.h"

#include <math.h>

#define ITEMS 60
#define SEEDS 300

static cJSON *random_row(uint64_t *random)
{
    static const char *const rows[] = {
        "{'answer': {'time_ns': 900}, 'checked': '2026-01-02', 'valid': 100, 'tried': 10}",
        "{'answer': {'time_ns': 500}, 'checked': '2026-01-01', 'valid': 100, 'tried': 100}",
        "{'answer': {'time_ns': 700}, 'stale': 'driver', 'valid': 100, 'tried': 100}",
        "{'answer': {'time_ns': 700}, 'stale': 'source', 'pinned': true}",
        "{'answer': {'time_ns': 3e12}, 'valid': 5000, 'tried': 3, 'recent_gain': 0.25}",
        "{'answer': {'time_ns': 800}, 'checked': '2026-01-01'}",
        "{'withdrawn': true}",
        "{'flops': 1000}",
        "{'message': 'it cannot run'}",
    };
    return parse_json(quoted(rows[hone_random_below(random, HONE_COUNT(rows))]));
}

static struct night_item random_item(struct night_group *groups, uint64_t *random)
{
    return (struct night_item){ .group = &groups[hone_random_below(random, 3)],
                                .row = random_row(random),
                                .weight = pow(10, (double)hone_random_below(random, 5)) - 1,
                                .is_miss = hone_random_below(random, 4) == 0,
                                .missed_ns = (double)hone_random_below(random, 1000) };
}

static void rank_all(struct night_lane *lane)
{
    struct hone_error err;
    assert_int_equal(night_rank_all(lane, &err), HONE_OK);
}

static void close_queues(struct night_lane *lane)
{
    for (size_t queue = 0; queue < NIGHT_QUEUES; queue++)
        night_queue_close(&lane->queues[queue]);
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
    rank_all(lane);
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
        night_rank_again(lane, &batch);
        lane->seconds[batch.phase] += batch.seconds;
        left -= batch.seconds;
    }
    close_queues(lane);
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

/* The "Order" column of docs/nightly.md. */
static double plain_rank(const struct night_item *item, size_t queue)
{
    const cJSON *row = item->row;
    double cost = item->weight * hone_json_number(hone_json_get(row, "answer"), "time_ns", 1);
    double tried = hone_json_number(row, "tried", 0), untried = 1 - tried / hone_json_number(row, "valid", 1);
    double deeper =
        cost * untried * (0.02 + 1 / (1 + tried) + hone_json_number(row, "recent_gain", 0)) / sqrt(1 + tried);
    const double ranks[] = { [NIGHT_CHECK] = cost,
                             [NIGHT_STALE] = hone_json_flag(row, "withdrawn") ? INFINITY : cost,
                             [NIGHT_NEW] = item->weight * hone_json_number(row, "flops", 1),
                             [NIGHT_MISS] = item->missed_ns,
                             [NIGHT_DEEPEN] = deeper,
                             [NIGHT_UNSOUNDED] = deeper };
    return ranks[queue];
}

static bool plainly_precedes(const struct night_item *a, const struct night_item *b, size_t queue)
{
    int order = strcmp(hone_json_text(a->row, "checked", ""), hone_json_text(b->row, "checked", ""));
    if (queue == NIGHT_CHECK && order != 0)
        return order < 0;
    if (a->deeper_turns != b->deeper_turns)
        return a->deeper_turns < b->deeper_turns;
    return plain_rank(a, queue) != plain_rank(b, queue) ? plain_rank(a, queue) > plain_rank(b, queue) : a < b;
}

static bool plainly_waits(const struct night_item *item, size_t queue)
{
    if (queue < NIGHT_DEEPEN)
        return night_is_due(item, (enum night_phase)queue);
    return night_is_due(item, NIGHT_DEEPEN) && !hone_json_get(item->row, "tried") == (queue == NIGHT_UNSOUNDED);
}

static void assert_plainly_ranked(struct night_lane *lane, size_t queue)
{
    struct night_waiting waiting = night_peek(lane, queue);
    size_t count = 0;
    double claims = 0;
    for (size_t i = 0; i < lane->count; i++)
        count += plainly_waits(&lane->items[i], queue);
    assert_int_equal(waiting.count, count);
    for (size_t i = 0; i < count; i++) {
        const struct night_item *item = lane->chosen[i] = night_take(lane, queue);
        assert_true(plainly_waits(item, queue));
        assert_true(i == 0 || plainly_precedes(lane->chosen[i - 1], item, queue));
        claims += sqrt(queue == NIGHT_MISS || queue == NIGHT_DEEPEN ? plain_rank(item, queue) : item->weight) + 1e-9;
    }
    assert_null(night_take(lane, queue));
    assert_true(fabs(waiting.claims - claims) <= 1e-12 * claims);
    night_put_back(lane, queue, count);
}

static void change_at_random(struct night_item *item, uint64_t *random)
{
    item->row = random_row(random);
    item->check_is_settled = hone_random_below(random, 2);
    item->tuned = hone_random_below(random, 4) == 0;
    item->slower = hone_random_below(random, 8) == 0;
    item->spent = hone_random_below(random, 8) == 0;
    item->deeper_turns += hone_random_below(random, 4) == 0;
}

static void the_queues_agree_with_a_plain_ranking_after_every_job(void **state)
{
    for (uint64_t seed = 0; seed <= ITEMS; seed++) {
        uint64_t random = seed;
        struct night_group groups[3] = { 0 };
        struct night_item items[ITEMS], *chosen[ITEMS];
        struct night_lane lane = { .items = items, .chosen = chosen, .count = seed, .twins = 1 };
        struct night_batch batch;
        for (size_t i = 0; i < lane.count; i++)
            items[i] = random_item(groups, &random);
        rank_all(&lane);
        for (int jobs = 0; jobs < 40 && night_next(&lane, 1000, &batch); jobs++) {
            for (size_t i = 0; i < batch.count; i++)
                change_at_random(chosen[i], &random);
            batch.group->failed = hone_random_below(&random, 30) == 0;
            lane.seconds[batch.phase] += batch.seconds;
            night_rank_again(&lane, &batch);
            for (size_t queue = 0; queue < NIGHT_QUEUES; queue++)
                assert_plainly_ranked(&lane, queue);
        }
        close_queues(&lane);
        release_kept(state);
    }
}

/* A pass over the lane for each job would follow the null groups. */
static void choosing_a_job_reads_no_item_that_is_far_from_its_turn(void **state)
{
    struct night_group group = { 0 };
    struct night_item items[ITEMS], *chosen[ITEMS];
    struct night_lane lane = { .items = items, .chosen = chosen, .count = ITEMS, .twins = 1 };
    struct night_batch batch;
    for (size_t i = 0; i < ITEMS; i++)
        items[i] = (struct night_item){ .group = &group, .row = parse_json("{}"), .weight = (double)(ITEMS - i) };
    rank_all(&lane);
    for (size_t i = ITEMS / 2; i < ITEMS; i++)
        items[i].group = NULL;
    for (size_t done = 0; done < ITEMS / 3; done += batch.count) {
        assert_true(night_next(&lane, 1e5, &batch));
        assert_ptr_equal(chosen[0], &items[done]);
        for (size_t i = 0; i < batch.count; i++)
            chosen[i]->spent = true;
        night_rank_again(&lane, &batch);
    }
    close_queues(&lane);
    release_kept(state);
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
    rank_all(&lane);
    for (size_t turn = 0; turn < 4; turn++) {
        assert_true(night_next(&lane, 1000, &batch));
        assert_ptr_equal(batch.group, &groups[turn % 2]);
        chosen[0]->deeper_turns++;
        night_rank_again(&lane, &batch);
    }
    close_queues(&lane);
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
        cmocka_unit_test(the_queues_agree_with_a_plain_ranking_after_every_job),
        cmocka_unit_test(choosing_a_job_reads_no_item_that_is_far_from_its_turn),
        cmocka_unit_test(a_light_suite_has_its_deeper_turn_before_a_heavy_one_has_a_second),
        cmocka_unit_test(an_answer_that_tuning_withdraws_is_a_regression),
    };
    return cmocka_run_group_tests_name("agenda", tests, NULL, NULL);
}
