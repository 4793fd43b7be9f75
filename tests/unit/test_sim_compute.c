/* The simulator's arithmetic against the host reference, through the real worker. */
#include "core/binding.h"
#include "core/random.h"
#include "ops/builtin.h"
#include "ops/gemm_family.h"
#include "tests/support/home.h"
#include "tests/support/worker_link.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define PROBLEMS 25 /* for each subkind */
#define CONFIGS 3   /* for each problem */

static const char *const subkinds[] = { "basic", "optimized", "grouped", "grouped_slice_m", "quant", "gelu" };

static struct worker_link worker;
static int shared_fd;
static uint64_t seed;

/* The loaded problem, and the number of the operation that accepts it. */
static const char *problem_text;
static size_t accepting;

static const cJSON *result_of(const cJSON *reply)
{
    if (!hone_json_get(reply, "result"))
        give_up("%s: %s", problem_text, print_json(reply));
    return hone_json_get(reply, "result");
}

static int set_up(void **state)
{
    int failed = home_setup(state);
    shared_fd = memfd_create("test", MFD_CLOEXEC);
    seed = 0;
    worker_start(&worker, getenv("HONE_HOME"), shared_fd);
    result_of(worker_call(&worker, "{'do': 'open', 'device': 'sim:910b3'}"));
    return failed;
}

static int tear_down(void **state)
{
    worker_kill(&worker);
    close(shared_fd);
    return home_teardown(state);
}

static const cJSON *load(const char *subkind, const char *problem)
{
    const struct hone_builtins builtins = hone_builtins();
    cJSON *request = parse_json(quoted(format("{'do': 'load', 'operations': [], 'problem': %s}", problem)));
    problem_text = format("%s %s", subkind, problem);
    accepting = 0;
    for (size_t i = 0, count = 0; i < builtins.count; i++) {
        const struct hone_operation *op = builtins.items[i];
        struct hone_problem parsed;
        struct hone_binding binding;
        struct hone_error err;
        if (!op->native || strcmp(op->subkind, subkind) != 0)
            continue;
        assert_int_equal(hone_problem_parse(op, json_at(request, "problem"), &parsed, &err), HONE_OK);
        if (hone_bind(&binding, op, &parsed, &(struct hone_device_info){ 0 }, &err) == HONE_OK)
            accepting = count;
        cJSON_AddItemReferenceToArray(hone_json_get(request, "operations"), op->document);
        count++;
    }
    return worker_exchange(&worker, request);
}

static void prepare(const char *subkind, const char *problem)
{
    result_of(load(subkind, problem));
    assert_string_equal(text_at(result_of(worker_call(&worker, "{'do': 'reference'}")), "status"), "ok");
}

static const char *config_of(size_t m, size_t n, size_t k, size_t l0_k, size_t offset, size_t direction)
{
    return format("'operation': %zu, 'config': {'l1_m': %zu, 'l1_n': %zu, 'l1_k': %zu, 'l0_k': %zu, "
                  "'swizzle_offset': %zu, 'swizzle_dir': %zu}",
                  accepting, m, n, k, l0_k, offset, direction);
}

static void assert_verified(const char *config, const char *verified)
{
    const cJSON *outcome = result_of(worker_call(&worker, "{'do': 'check', %s}", config));
    if (strcmp(text_at(outcome, "status"), "ok") != 0 || strcmp(text_at(outcome, "verified"), verified) != 0)
        give_up("%s with %s: %s", problem_text, config, print_json(outcome));
}

static size_t draw(size_t least, size_t most)
{
    return least + hone_random_below(&seed, most - least + 1);
}

/* Tiny, ragged or aligned. */
static size_t draw_size(void)
{
    const size_t sizes[] = { draw(1, 3), draw(1, 70), draw(1, 200), draw(1, 300), 16 * draw(1, 8), 256 };
    return sizes[draw(0, HONE_COUNT(sizes) - 1)];
}

/* Sets `alignment` to what tile sides must be multiples of. */
static const char *draw_tensors(enum hone_gemm_subkind subkind, size_t *alignment)
{
    static const char *const dtypes[][2] = { { "fp16", "fp16" }, { "fp16", "fp32" }, { "bf16", "bf16" },
                                             { "bf16", "fp32" }, { "fp32", "fp32" }, { "int8", "int32" },
                                             { "u8", "int32" },  { "int8", "fp16" } };
    const enum hone_layout outputs[] = { HONE_ROW, HONE_COLUMN, HONE_ZN };
    size_t pair = subkind == HONE_GEMM_QUANT ? 7 : draw(0, subkind == HONE_GEMM_GELU ? 4 : 6);
    size_t last = subkind == HONE_GEMM_OPTIMIZED && draw(0, 3) ? HONE_COLUMN : HONE_DENSE_LAYOUT_COUNT - 1;
    size_t a = draw(0, last), b = draw(0, last), c = outputs[draw(0, 2)];
    *alignment = pair >= 5 ? 32 : 16;
    return format("{'A': '%s:%s', 'B': '%s:%s', 'C': '%s:%s'}", dtypes[pair][0], hone_layout_names[a], dtypes[pair][0],
                  hone_layout_names[b], dtypes[pair][1], hone_layout_names[c]);
}

static const char *draw_problem(enum hone_gemm_subkind subkind, size_t m, size_t n, size_t k, size_t *alignment)
{
    const char *tensors = draw_tensors(subkind, alignment);
    size_t groups = draw(1, 5);
    return format("{'shape': {'m': %zu, 'n': %zu, 'k': %zu}, 'tensors': %s, 'attributes': {'group_count': %zu, "
                  "'group_seed': %zu}}",
                  m, n, k, tensors, groups, draw(0, 99));
}

/* It fits every policy and dtype. */
static const char *draw_config(size_t alignment, size_t least_side)
{
    size_t m = alignment * draw(howmany(least_side, alignment), 128 / alignment);
    size_t n = alignment * draw(howmany(least_side, alignment), 256 / alignment);
    size_t l0_k = alignment * draw(1, 2), k = l0_k + alignment * draw(0, 5), offset = draw(1, 5);
    return config_of(m, n, k, l0_k, offset, draw(0, 1));
}

static void random_problems_and_configs_are_right(void **state)
{
    for (size_t i = 0; i < PROBLEMS * HONE_COUNT(subkinds); i++) {
        size_t subkind = i % HONE_COUNT(subkinds), m = draw_size(), n = draw_size(), k = draw_size(), alignment;
        prepare(subkinds[subkind], draw_problem(subkind, m, n, k, &alignment));
        for (size_t j = 0; j < CONFIGS; j++)
            assert_verified(draw_config(alignment, 1), "full");
    }
}

static void large_problems_are_right_where_they_are_sampled(void **state)
{
    for (size_t i = 0; i < 2 * HONE_COUNT(subkinds); i++) {
        size_t subkind = i % HONE_COUNT(subkinds), m = draw(4000, 9000), n = draw(4000, 9000), alignment;
        prepare(subkinds[subkind], draw_problem(subkind, m, n, draw(1, 300), &alignment));
        assert_verified(draw_config(alignment, 64), "sampled");
    }
}

static void long_tiles_are_right(void **state)
{
    prepare("basic", "{'shape': {'m': 600, 'n': 600, 'k': 1100}, 'tensors': {'A': 'u8', 'B': 'u8', 'C': 'int32'}}");
    assert_verified(config_of(32, 64, 1024, 512, 3, 0), "full");
    assert_verified(config_of(544, 32, 64, 32, 3, 0), "full");
    assert_verified(config_of(32, 544, 64, 32, 3, 0), "full");
}

static void a_tile_that_does_not_fit_names_its_buffer(void **state)
{
    prepare("basic", "{'shape': {'m': 9, 'n': 9, 'k': 9}}");
    const char *const cases[][2] = { { config_of(128, 256, 512, 64, 3, 0), "L1" },
                                     { config_of(256, 64, 256, 128, 3, 0), "L0A" },
                                     { config_of(64, 256, 256, 128, 3, 0), "L0B" },
                                     { config_of(256, 256, 64, 64, 3, 0), "L0C" } };
    for (size_t i = 0; i < 2 * HONE_COUNT(cases); i++) {
        const char *const *given = cases[i / 2];
        const cJSON *outcome =
            i % 2 ? json_at(worker_call(&worker, "{'do': 'check', %s}", given[0]), "result")
                  : json_at(worker_call(&worker, "{'do': 'time', 'candidates': [{%s}]}", given[0]), "result.0");
        assert_string_equal(text_at(outcome, "status"), "launch");
        assert_contains(text_at(outcome, "message"), given[1]);
    }
}

/* C takes 32 GiB of the chip's 64, and GELU's workspace would take twice as much. */
static void a_problem_is_bounded_by_the_chip_and_not_the_host(void **state)
{
    const char *problem = "{'shape': {'m': 131072, 'n': 131072, 'k': 16}}";
    prepare("basic", problem);
    assert_verified(config_of(128, 256, 256, 64, 3, 0), "sampled");
    result_of(load("gelu", problem));
    const cJSON *reply =
        worker_call(&worker, "{'do': 'time', 'candidates': [{%s}]}", config_of(128, 256, 256, 64, 3, 0));
    assert_contains(text_at(reply, "result.0.message"), "no room for the workspace");
}

#define worker_test(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        worker_test(random_problems_and_configs_are_right),
        worker_test(large_problems_are_right_where_they_are_sampled),
        worker_test(long_tiles_are_right),
        worker_test(a_tile_that_does_not_fit_names_its_buffer),
        worker_test(a_problem_is_bounded_by_the_chip_and_not_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
