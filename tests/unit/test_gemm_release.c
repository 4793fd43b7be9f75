/* What users of version 1 rely on: that a GEMM answer which it stored is still given, and still runs on A, B and
 * C alone. tests/data/released_gemms holds that version's operation files, without their sources. */
#include "answers/question.h"
#include "core/plan.h"
#include "core/random.h"
#include "core/space.h"
#include "ops/builtin.h"
#include "tests/support/gemm_problems.h"
#include "tests/support/home.h"

#define PROBLEMS 30
#define CONFIGS 100

#define DEVICE(units, group, local_kib, width)                                                                         \
    .backend = "opencl", .compute_units = (units), .max_work_group_size = (group),                                     \
    .local_mem_size = (local_kib)*INT64_C(1024), .vector_width = (width), .memory_size = INT64_C(1) << 36,             \
    .max_buffer_size = INT64_C(1) << 34

static const struct hone_device_info devices[] = {
    { .type = "cpu", DEVICE(2, 4096, 2048, 16) }, { .type = "cpu", DEVICE(16, 4096, 512, 8) },
    { .type = "cpu", DEVICE(8, 8192, 32, 4) },    { .type = "gpu", DEVICE(132, 1024, 48, 1) },
    { .type = "gpu", DEVICE(60, 256, 64, 1) },    { .type = "gpu", DEVICE(24, 256, 32, 4) },
};

static uint64_t seed;

static const struct hone_operation *successor_of(const struct hone_operation *released)
{
    struct hone_builtins builtins = hone_builtins_of(released->op, "opencl");
    for (size_t i = 0; i < builtins.count; i++)
        if (strcmp(builtins.items[i]->name, released->name) == 0)
            return builtins.items[i];
    give_up("%s is gone", released->name);
}

/* The arguments that a program supplies, as opposed to those that a plan describes in full. */
static const char *buffers_of(const struct hone_binding *binding)
{
    struct hone_plan plan;
    struct hone_error err;
    const char *list = "";
    assert_int_equal(hone_plan_shared(binding, &plan, &err), HONE_OK);
    for (size_t i = 0; i < binding->op->arg_count; i++)
        if (hone_arg_is_shared(&binding->op->args[i]))
            list = format("%s%zu: %s %s %zu, ", list, i, binding->op->args[i].name,
                          hone_access_names[hone_plan_access(&plan, i)], plan.args[i].bytes);
    return list;
}

/* Returns how many configs it tried. */
static unsigned check_problem(const struct hone_operation *released, const cJSON *json,
                              const struct hone_device_info *device)
{
    struct hone_problem problem_then, problem_now;
    struct hone_binding then, now;
    struct hone_config config;
    struct hone_error err;
    assert_int_equal(hone_problem_parse(released, json, &problem_then, &err), HONE_OK);
    assert_int_equal(hone_problem_parse(hone_builtin_signature(released->op, "opencl"), json, &problem_now, &err),
                     HONE_OK);
    assert_string_equal(hone_problem_key(&problem_now).text, hone_problem_key(&problem_then).text);
    if (hone_bind(&then, released, &problem_then, device, &err) != HONE_OK)
        return 0;
    assert_int_equal(hone_bind(&now, successor_of(released), &problem_now, device, &err), HONE_OK);
    assert_string_equal(buffers_of(&now), buffers_of(&then));

    struct hone_space *space = hone_space_new(&then, HONE_WHOLE_SPACE, &err);
    assert_true(space && hone_space_default(space, &config));
    unsigned tried = 0;
    do {
        const cJSON *stored = keep_json(hone_binding_config(hone_space_bind(space, &config)));
        if (hone_bind_config(&now, stored, &err) != HONE_OK || hone_config_is_usable(&now, device, &err) != HONE_OK)
            give_up("%s with %s is lost for %s on devices[%td]: %s", released->name, hone_json_pairs(stored).text,
                    hone_problem_key(&problem_now).text, device - devices, err.message);
    } while (++tried < CONFIGS && hone_space_sample(space, &seed, &config));
    hone_space_free(space);
    return tried;
}

static const char *draw_tensor(void)
{
    return hone_random_below(&seed, 2) ? "fp32:row" : "fp32:column";
}

static void every_released_config_is_still_usable(void **state)
{
    struct hone_error err;
    const char *path = format(HONE_SOURCE_DIR "/tests/data/released_gemms/%s.json", (const char *)*state);
    struct hone_operation *released = hone_operation_parse(parse_json(read_file(path)), &err);
    assert_non_null(released);
    unsigned tried = 0;
    for (size_t turn = 0; turn < PROBLEMS * HONE_COUNT(devices); turn++) {
        const char *a = draw_tensor(), *b = draw_tensor(), *c = draw_tensor();
        int m = draw_size(&seed, 16384), n = draw_size(&seed, 16384), k = draw_size(&seed, 16384);
        const char *json = format(
            "{'shape': {'m': %d, 'n': %d, 'k': %d}, 'tensors': {'A': '%s', 'B': '%s', 'C': '%s'}}", m, n, k, a, b, c);
        tried += check_problem(released, parse_json(quoted(json)), &devices[turn % HONE_COUNT(devices)]);
        release_kept(NULL);
    }
    assert_true(tried >= PROBLEMS * CONFIGS);
    hone_operation_free(released);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        { "direct", every_released_config_is_still_usable, .initial_state = "direct" },
        { "packed", every_released_config_is_still_usable, .initial_state = "packed" },
        { "skinny", every_released_config_is_still_usable, .initial_state = "skinny" },
        { "tiled", every_released_config_is_still_usable, .initial_state = "tiled" },
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
