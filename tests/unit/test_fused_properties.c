/* Random expressions, tensors, shapes and configs against the host reference: as kernels of their own and as epilogues,
 * on the real device, under Oclgrind and on the simulator.
 *
 * A case follows from its number alone. HONE_FUSED_CASES=100-299 runs those in place of the usual few, and
 * HONE_FUSED_ONLY='*simulator*' only the tests of such names. */
#include "core/random.h"
#include "core/space.h"
#include "ops/builtin.h"
#include "tests/support/fused_problems.h"
#include "tests/support/gemm_problems.h"
#include "tests/support/home.h"
#include "tests/support/test_device.h"

#include <stdio.h>

#define ATTEMPTS 200

struct sweep {
    enum test_device_kind kind;
    bool epilogues;
    unsigned first, last;
    double work; /* elements, or a GEMM's products, at most */
};

struct fused_case {
    uint64_t random;
    cJSON *document, *json;
};

static struct test_device device;

static const char *backend(void)
{
    return device.kind == SIMULATOR ? "sim" : "opencl";
}

static void draw_elementwise(struct fused_case *c, double work)
{
    struct hone_error err;
    const struct hone_fused_named *named =
        hone_random_below(&c->random, 6) == 0 ? &hone_fused_named[hone_random_below(&c->random, 3)] : NULL;
    const char *text = named ? named->expr : draw_fused_expression(&c->random);
    struct hone_fused_graph *graph = hone_fused_parse(text, NULL, &err);
    if (!graph || !(c->document = hone_fused_document(named ? named->subkind : "fused", text, backend(), &err)))
        give_up("%s: %s", text, err.message);
    int rows, cols;
    do {
        rows = draw_size(&c->random, 3000);
        cols = draw_size(&c->random, 70000);
    } while ((double)rows * cols > work);
    c->json = parse_json(quoted(format("{'shape': {'rows': %d, 'cols': %d}, 'tensors': {}}", rows, cols)));
    if (!named)
        cJSON_AddStringToObject(cJSON_AddObjectToObject(c->json, "attributes"), "expr", graph->canonical);
    draw_fused_tensors(&c->random, graph, true, hone_json_get(c->json, "tensors"));
    free(graph);
}

static void draw_gemm(struct fused_case *c, double work)
{
    static const char *const subkinds[] = { "basic", "basic", "batched", "grouped", "grouped_slice_m" };
    bool simulated = device.kind == SIMULATOR;
    const char *subkind = simulated ? "basic" : subkinds[hone_random_below(&c->random, HONE_COUNT(subkinds))];
    const char *text = draw_epilogue(&c->random);
    struct hone_builtins kernels = hone_builtins_of(format("gemm/%s", subkind), backend());
    struct hone_error err;
    struct hone_fused_graph *graph = hone_epilogue_parse(text, &err);
    c->document = cJSON_Duplicate(kernels.items[hone_random_below(&c->random, kernels.count)]->document, true);
    if (!graph || hone_epilogue_apply(c->document, text, &err) != HONE_OK)
        give_up("%s: %s", text, err.message);
    c->json = draw_gemm_problem(&c->random, subkind, draw_gemm_style(&c->random, subkind), work, 1);
    if (simulated) { /* Its GEMM has no factors, no padding and other dtypes. */
        cJSON_ReplaceItemInObject(c->json, "attributes", cJSON_CreateObject());
        cJSON_ReplaceItemInObject(c->json, "tensors", cJSON_Parse("{\"C\": \"fp16:row\"}"));
    }
    cJSON *tensors = hone_json_get(c->json, "tensors");
    if (!simulated && hone_random_below(&c->random, 2)) {
        static const char *const others[] = { "fp32", "fp16", "bf16", "int32", "int8", "u8" };
        const char *dtype = others[hone_random_below(&c->random, HONE_COUNT(others))];
        const char *tensor = format("%s%s", dtype, strchr(text_at(tensors, "C"), ':'));
        cJSON_ReplaceItemInObjectCaseSensitive(tensors, "C", cJSON_CreateString(tensor));
    }
    cJSON_AddStringToObject(hone_json_get(c->json, "attributes"), "epilogue", graph->canonical);
    draw_fused_tensors(&c->random, graph, true, tensors);
    free(graph);
}

/* NULL if the operation does not take the problem. */
static const cJSON *draw_config(struct fused_case *c)
{
    struct hone_error err;
    struct hone_problem problem;
    struct hone_binding binding;
    struct hone_config config;
    const cJSON *drawn = NULL;
    struct hone_operation *op = hone_operation_parse(c->document, &err);
    if (!op || hone_problem_parse(op, c->json, &problem, &err) != HONE_OK)
        give_up("%s: %s", print_json(c->json), err.message);
    if (hone_bind(&binding, op, &problem, &device.info, &err) == HONE_OK) {
        struct hone_space *space = hone_space_new(&binding, HONE_WHOLE_SPACE, &err);
        if (!space || !hone_space_sample(space, &c->random, &config))
            give_up("%s has no config for %s", op->name, print_json(c->json));
        drawn = keep_json(hone_binding_config(hone_space_bind(space, &config)));
        hone_space_free(space);
    }
    hone_operation_free(op);
    return drawn;
}

static bool case_passes(const struct sweep *sweep, unsigned number)
{
    struct fused_case c = { .random = (uint64_t)number * 8 + (uint64_t)sweep->kind * 2 + sweep->epilogues };
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        (sweep->epilogues ? draw_gemm : draw_elementwise)(&c, sweep->work);
        keep_json(c.document);
        const cJSON *config = draw_config(&c);
        const char *fault = config ? test_device_try_load(&device, c.document, c.json) : "";
        if (!config || strstr(fault, "NaN or infinite everywhere"))
            continue;
        fault = fault[0] ? fault : test_device_fault(&device, config);
        if (fault[0])
            fprintf(stderr, "case %u: %s %s, %s with %s\n%s\n", number, text_at(c.document, "subkind"),
                    print_json(c.json), text_at(c.document, "name"), hone_json_pairs(config).text, fault);
        return !fault[0];
    }
    give_up("case %u has no problem that can be checked", number);
}

static void run_sweep(struct sweep sweep)
{
    unsigned failures = 0;
    cases_from_environment("HONE_FUSED_CASES", &sweep.first, &sweep.last);
    test_device_open(&device, sweep.kind);
    for (unsigned number = sweep.first; number <= sweep.last; number++)
        failures += !case_passes(&sweep, number);
    assert_int_equal(failures, 0);
}

static void kernels_are_right_on_the_real_device(void **state)
{
    run_sweep((struct sweep){ REAL_DEVICE, false, 0, 5, 3e5 });
}

static void epilogues_are_right_on_the_real_device(void **state)
{
    run_sweep((struct sweep){ REAL_DEVICE, true, 0, 1, 4e6 });
}

static void kernels_for_a_gpu_are_clean_under_oclgrind(void **state)
{
    run_sweep((struct sweep){ OCLGRIND_GPU, false, 0, 7, 1500 });
}

static void kernels_for_a_cpu_are_clean_under_oclgrind(void **state)
{
    run_sweep((struct sweep){ OCLGRIND_CPU, false, 0, 5, 1500 });
}

static void epilogues_are_clean_under_oclgrind(void **state)
{
    run_sweep((struct sweep){ OCLGRIND_GPU, true, 0, 1, 4e3 });
}

static void programs_are_right_on_the_simulator(void **state)
{
    run_sweep((struct sweep){ SIMULATOR, false, 0, 39, 1e5 });
}

static void epilogues_are_right_on_the_simulator(void **state)
{
    run_sweep((struct sweep){ SIMULATOR, true, 0, 11, 2e6 });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        device_test(programs_are_right_on_the_simulator),
        device_test(epilogues_are_right_on_the_simulator),
        device_test(kernels_for_a_gpu_are_clean_under_oclgrind),
        device_test(kernels_for_a_cpu_are_clean_under_oclgrind),
        device_test(epilogues_are_clean_under_oclgrind),
        device_test(kernels_are_right_on_the_real_device),
        device_test(epilogues_are_right_on_the_real_device),
    };
    tests_from_environment("HONE_FUSED_ONLY");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
