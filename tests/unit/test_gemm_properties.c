/* Random problems and configs of every OpenCL GEMM against the host reference, on the real device and under Oclgrind.
 *
 * A case is one build, run on several shapes, and follows from its number alone. HONE_GEMM_CASES=100-299 runs those in
 * place of the usual few; any 24 in a row hold every pair of kernel and subkind. HONE_GEMM_ONLY='*real*' runs only
 * the tests of such names. */
#include "core/plan.h"
#include "core/random.h"
#include "core/space.h"
#include "ops/builtin.h"
#include "tests/support/gemm_problems.h"
#include "tests/support/home.h"
#include "tests/support/test_device.h"

#include <stdio.h>

#define KERNELS 4 /* besides `mma`, which has sweeps of its own */
#define ATTEMPTS 200

struct sweep {
    enum test_device_kind kind;
    unsigned first, last, shapes;
    double work;
    bool mma;
};

struct gemm_case {
    const struct hone_operation *op;
    uint64_t random;
    int unit; /* of the sizes, since kernels have paths of their own for whole vectors */
    const cJSON *style, *json, *config;
    struct hone_problem problem;
    struct hone_binding binding;
};

static struct test_device device;
static struct hone_operation *own_mma; /* kept until the next case needs one */

/* False if the kernel does not take the problem. */
static bool draw_problem(struct gemm_case *c, double work)
{
    struct hone_error err;
    c->json = draw_gemm_problem(&c->random, c->op->subkind, c->style, work, c->unit);
    if (hone_problem_parse(c->op, c->json, &c->problem, &err) != HONE_OK)
        give_up("%s: %s", print_json(c->json), err.message);
    return hone_bind(&c->binding, c->op, &c->problem, &device.info, &err) == HONE_OK;
}

static void draw_config(struct gemm_case *c)
{
    struct hone_error err;
    struct hone_config config;
    struct hone_space *space = hone_space_new(&c->binding, HONE_WHOLE_SPACE, &err);
    if (!space || !hone_space_sample(space, &c->random, &config))
        give_up("%s has no config for %s", c->op->name, print_json(c->json));
    c->config = keep_json(hone_binding_config(hone_space_bind(space, &config)));
    hone_space_free(space);
}

/* What the case's config is built from on its problem; "" if it is not valid there. */
static const char *source_of(struct gemm_case *c)
{
    struct hone_error err;
    assert_int_equal(hone_bind_config(&c->binding, c->config, &err), HONE_OK);
    if (hone_config_check(&c->binding, HONE_WHOLE_SPACE.traits, &err) != HONE_OK)
        return "";
    char *source = hone_plan_source(&c->binding, c->op->source, &err);
    assert_non_null(source);
    const char *kept = format("%s", source);
    free(source);
    return kept;
}

static bool is_right(const struct gemm_case *c, unsigned number)
{
    test_device_load(&device, c->op->document, c->json);
    const char *fault = test_device_fault(&device, c->config);
    if (fault[0])
        fprintf(stderr, "case %u: %s %s, %s with %s\n%s\n", number, c->op->op, hone_problem_key(&c->problem).text,
                c->op->name, hone_json_pairs(c->config).text, fault);
    return !fault[0];
}

/* Without tensor cores, `mma` is refused but can run: plain code then stands in for its PTX. */
static const struct hone_operation *for_any_device(const struct hone_operation *mma)
{
    struct hone_error err;
    cJSON *document = keep_json(cJSON_Duplicate(mma->document, true)), *requirement;
    cJSON_ArrayForEach (requirement, hone_json_get(document, "requires"))
        if (cJSON_IsString(requirement) && strstr(requirement->valuestring, "nvidia_capability"))
            cJSON_SetValuestring(requirement, "true");
    hone_operation_free(own_mma);
    own_mma = hone_operation_parse(document, &err);
    assert_non_null(own_mma);
    return own_mma;
}

static const struct hone_operation *kernel_of(const struct sweep *sweep, const char *subkind, unsigned number)
{
    struct hone_builtins kernels = hone_builtins_of(format("gemm/%s", subkind), "opencl");
    assert_int_equal(kernels.count, KERNELS + 1);
    size_t mma = 0, index = number % KERNELS;
    while (strcmp(kernels.items[mma]->name, "mma") != 0)
        assert_true(++mma < kernels.count);
    return sweep->mma ? for_any_device(kernels.items[mma]) : kernels.items[index + (index >= mma)];
}

static bool case_passes(const struct sweep *sweep, unsigned number)
{
    static const char *const subkinds[] = { "basic", "grouped_slice_m", "quant", "batched", "grouped", "gelu" };
    const char *subkind = subkinds[(number + number / 12) % HONE_COUNT(subkinds)];
    struct gemm_case c = { kernel_of(sweep, subkind, number), .random = number * 3 + sweep->kind };
    do
        c.style = draw_gemm_style(&c.random, subkind);
    while (sweep->mma && strstr(text_at(c.style, "tensors.A"), "fp32"));
    c.unit = hone_random_below(&c.random, 2) ? 1 : sweep->mma ? 16 : 4;
    for (unsigned attempt = 0; !draw_problem(&c, sweep->work); attempt++)
        assert_true(attempt < ATTEMPTS);
    draw_config(&c);
    const char *source = source_of(&c);
    bool right = is_right(&c, number);
    for (unsigned shapes = 1, attempt = 0; right && shapes < sweep->shapes && attempt < ATTEMPTS; attempt++) {
        if (draw_problem(&c, sweep->work) && strcmp(source_of(&c), source) == 0) {
            right = is_right(&c, number);
            shapes++;
        }
    }
    return right;
}

static void run_sweep(struct sweep sweep)
{
    cases_from_environment("HONE_GEMM_CASES", &sweep.first, &sweep.last);
    unsigned failures = 0;
    test_device_open(&device, sweep.kind);
    for (unsigned number = sweep.first; number <= sweep.last; number++)
        failures += !case_passes(&sweep, number);
    assert_int_equal(failures, 0);
}

static void kernels_are_right_on_the_real_device(void **state)
{
    run_sweep((struct sweep){ REAL_DEVICE, 0, 5, .shapes = 12, .work = 4e6 });
}

static void kernels_for_a_gpu_are_clean_under_oclgrind(void **state)
{
    run_sweep((struct sweep){ OCLGRIND_GPU, 6, 17, .shapes = 2, .work = 1e4 });
}

static void kernels_for_a_cpu_are_clean_under_oclgrind(void **state)
{
    run_sweep((struct sweep){ OCLGRIND_CPU, 18, 23, .shapes = 2, .work = 1e4 });
}

static void mma_is_right_on_the_real_device(void **state)
{
    run_sweep((struct sweep){ REAL_DEVICE, 0, 0, .shapes = 6, .work = 4e6, .mma = true });
}

static void mma_is_clean_under_oclgrind(void **state)
{
    run_sweep((struct sweep){ OCLGRIND_GPU, 1, 2, .shapes = 1, .work = 3e4, .mma = true });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        device_test(kernels_for_a_gpu_are_clean_under_oclgrind),
        device_test(kernels_for_a_cpu_are_clean_under_oclgrind),
        device_test(kernels_are_right_on_the_real_device),
        device_test(mma_is_right_on_the_real_device),
        device_test(mma_is_clean_under_oclgrind),
    };
    tests_from_environment("HONE_GEMM_ONLY");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
