#include "tests/support/made_up_store.h"

#include "core/random.h"

#include <math.h>

struct made_up_store made;

static enum hone_status find_device(void *context, const char *id, struct hone_device_info *found,
                                    struct hone_error *error)
{
    *found = made.device;
    return HONE_OK;
}

void declare_with(const char *sizes, const char *members, const char *args)
{
    hone_operation_free(made.op);
    made.op = hone_operation_parse(
        parse_json(
            quoted(format("{'kind': 'mine', 'name': 'mine', 'source_text': 'kernel void run() {}',"
                          " 'shape': [%s], 'tensors': {'X': ['fp32:row', 'fp16:row']}, 'attributes': {'step': 1},"
                          " 'params': {'T': [1, 2, 4, 8, 16, 32, 64, 128]}, %s"
                          " 'args': [%s, {'name': 'out', 'dtype': 'fp32', 'size': 16, 'access': 'write'}],"
                          " 'launches': [{'kernel': 'run', 'global': ['n'], 'local': ['min(T, n)']}]}",
                          sizes, members, args))),
        &made.err);
    if (!made.op)
        give_up("%s", made.err.message);
    const struct hone_operation *registering = made.op;
    struct hone_new_job registration = { "mine/basic", made.device.id, 0, 1, parse_json("{}"), &registering, 1 };
    assert_ok(hone_store_add_job(made.catalog.store, &registration, &made.job, &made.err));
}

void declare(const char *sizes, const char *members)
{
    declare_with(sizes, members, INPUT(""));
}

int answers_setup(void **state)
{
    made.device =
        (struct hone_device_info){ .id = "opencl:0", .backend = "opencl", .name = "Chip", .fingerprint = "v1" };
    made.device.memory_size = made.device.max_buffer_size = 1 << 20;
    made.device.max_work_group_size = 128;
    int failed = home_setup(state);
    made.catalog = (struct hone_catalog){ hone_store_open(PATH, &made.err), find_device, NULL };
    return failed || !made.catalog.store;
}

int answers_teardown(void **state)
{
    hone_store_close(made.catalog.store);
    hone_operation_free(made.op);
    made.op = NULL;
    return home_teardown(state);
}

cJSON *request(const char *settings, const char *members)
{
    return parse_json(quoted(format("{'op': 'mine', %s 'shape': {%s}}", members, settings)));
}

struct hone_trial_place tried(const char *settings, const struct made_up *trials, struct hone_new_answer *answer)
{
    struct hone_problem problem;
    struct hone_trial_place place = { .job = made.job };
    struct hone_trial_key key = { .method = "warm" };
    assert_ok(hone_problem_parse(made.op, request(settings, ""), &problem, &made.err));
    assert_ok(hone_store_device(made.catalog.store, &made.device, &place.device, &made.err));
    assert_ok(hone_store_problem(made.catalog.store, &problem, &place.problem, &made.err));
    assert_ok(hone_store_operation(made.catalog.store, made.op, &key.operation, &made.err));
    for (const struct made_up *trial = trials; trial->tile; trial++) {
        struct hone_outcome outcome = { .verified = HONE_VERIFIED_FULL, .samples = { 1, { trial->ns } } };
        struct hone_trial_row row;
        if (trial->ns < 0)
            hone_outcome_fail(&outcome, (enum hone_trial_status)(int)-trial->ns, "made up");
        key.config = format("{\"T\":%d}", trial->tile);
        assert_ok(hone_store_add_trial(made.catalog.store, &place, &key, &outcome, true, &row, &made.err));
        if (trial == trials && trial->ns > 0)
            *answer = (struct hone_new_answer){ .trial = row.id, .time_ns = trial->ns };
    }
    return place;
}

int64_t tuned(const char *settings, const struct made_up *trials)
{
    struct hone_new_answer answer = { .withdraw = true };
    struct hone_trial_place place = tried(settings, trials, &answer);
    assert_ok(hone_store_finish_problem(made.catalog.store, &place, 0, parse_json("{}"), answer, &made.err));
    return place.problem;
}

const cJSON *got(cJSON *json)
{
    if (!json)
        give_up("%s", made.err.message);
    return keep_json(json);
}

const cJSON *expect(const char *settings, const char *match, int tile)
{
    const cJSON *answer = got(hone_answer_look_up(&made.catalog, request(settings, "'explain': true,"), &made.err));
    if (strcmp(text_at(answer, "match"), match) != 0 || integer_at(answer, "config.T") != tile)
        give_up("wanted %s with T=%d, got %s", match, tile, print_json(answer));
    return answer;
}

const char *why(const cJSON *answer)
{
    return print_json(json_at(answer, "explanation"));
}

int64_t random_size(uint64_t *seed, unsigned doublings)
{
    return (int64_t)exp2((double)hone_random_below(seed, 4ULL * doublings + 1) / 4);
}
