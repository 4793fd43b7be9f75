/* A worker's verdicts on fused problems. The kernel comes from one expression and the reference from another.
 * Oclgrind runs them, since it builds fastest. */
#include "core/space.h"
#include "ops/builtin.h"
#include "ops/fused/graph.h"
#include "tests/support/home.h"
#include "tests/support/test_device.h"

#include <math.h>

static struct test_device device;

static const cJSON *default_config(const cJSON *document, const cJSON *json)
{
    struct hone_error err;
    struct hone_problem problem;
    struct hone_binding binding;
    struct hone_operation *op = hone_operation_parse(document, &err);
    if (!op || hone_problem_parse(op, json, &problem, &err) != HONE_OK ||
        hone_bind(&binding, op, &problem, &device.info, &err) != HONE_OK ||
        hone_bind_default(&binding, &err) != HONE_OK)
        give_up("%s", err.message);
    const cJSON *kept = keep_json(hone_binding_config(&binding));
    hone_operation_free(op);
    return kept;
}

static const char *verdict(const cJSON *document, const char *problem)
{
    const cJSON *json = parse_json(quoted(problem));
    const char *refusal = test_device_try_load(&device, document, json);
    return refusal[0] ? refusal : test_device_fault(&device, default_config(document, json));
}

static const char *elementwise_verdict(const char *built, const char *asked, const char *tensors)
{
    struct hone_error err;
    const cJSON *document = hone_fused_document("fused", built, "opencl", &err);
    if (!document)
        give_up("%s", err.message);
    return verdict(
        keep_json((cJSON *)document),
        format("{'shape': {'rows': 3, 'cols': 50}, 'tensors': {%s}, 'attributes': {'expr': '%s'}}", tensors, asked));
}

static const char *epilogue_verdict(const char *built, const char *asked, const char *shape, const char *tensors)
{
    struct hone_error err;
    const struct hone_operation *plain =
        hone_builtin_signature("gemm/basic", device.kind == SIMULATOR ? "sim" : "opencl");
    cJSON *document = keep_json(cJSON_Duplicate(plain->document, true));
    if (hone_epilogue_apply(document, built, &err) != HONE_OK)
        give_up("%s", err.message);
    return verdict(document,
                   format("{'shape': {%s}, 'tensors': {%s}, 'attributes': {'epilogue': '%s'}}", shape, tensors, asked));
}

static void a_kernel_for_a_slightly_different_expression_is_wrong(void **state)
{
    static const struct {
        const char *built, *asked, *tensors, *fault;
    } cases[] = {
        { "y = x * 1.000001", "y = x", "", "wrong: y[0] is " },
        { "y = where(x >= z, 1, 0)", "y = where(x > z, 1, 0)", "", "(on whole-number inputs)" },
        { "y = trunc(x * 50)", "y = x * 50", "'y': 'int8'", "wrong: y[" },
        { "y = fp16(x * z) + x", "y = x * z + x", "'y': 'fp16'", "wrong: y[" },
        { "y = x; w = -x", "y = x; w = x", "", "wrong: w[0] is " },
        { "e = exp(40 * x); y = max(e / sum(e), 1e-30)", "e = exp(40 * x); y = e / sum(e)", "", "is 1e-30, want " },
        { "y = log(abs(x))", "y = log(x)", "", "want NaN" },
        { "y = sum(log2(x))", "y = sum(log(x))", "", "wrong: y[0] is -" },
    };
    test_device_open(&device, OCLGRIND_CPU);
    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        assert_contains(elementwise_verdict(cases[i].built, cases[i].asked, cases[i].tensors), cases[i].fault);
    assert_string_equal(elementwise_verdict("y = log(x) * 0.5 * 2", "y = log(x)", ""), "");
    assert_string_equal(elementwise_verdict("y = log(x)", "y = log(x)", "'y': 'int32'"), "");
}

static void an_expression_that_is_never_finite_is_refused(void **state)
{
    test_device_open(&device, OCLGRIND_CPU);
    const char *text = "y = x; w = sqrt(-1 - x * x)";
    assert_contains(elementwise_verdict(text, text, ""), "NaN or infinite everywhere");
    assert_string_equal(elementwise_verdict("y = sum(sqrt(-x))", "y = sum(sqrt(-x))", "'x': 'int8'"), "");
}

static void a_wrong_epilogue_is_wrong(void **state)
{
    const char *shape = "'m': 5, 'n': 9, 'k': 20", *bias = "'bias': 'fp16:row_vector'";
    test_device_open(&device, OCLGRIND_CPU);
    assert_string_equal(epilogue_verdict("gelu(bias + acc)", "gelu(acc + bias)", shape, bias), "");
    assert_contains(epilogue_verdict("gelu_erf(acc + bias)", "gelu(acc + bias)", shape, bias), "wrong: C[");
    assert_contains(epilogue_verdict("where(acc >= 0, 1, 0)", "where(acc > 0, 1, 0)", shape, ""), "whole-number");
}

/* Were an input not filled or not uploaded for the windows, the logarithm would not be finite. */
static void a_large_simulated_gemm_is_sampled_with_its_epilogues_inputs(void **state)
{
    const char *text = "acc + log(abs(bias * scale * shift * residual))";
    test_device_open(&device, SIMULATOR);
    assert_string_equal(epilogue_verdict(text, text, "'m': 9000, 'n': 7000, 'k': 64",
                                         "'bias': 'fp32:row_vector', 'scale': 'fp32:scalar', 'shift': "
                                         "'fp16:column_vector', 'residual': 'bf16:column'"),
                        "ok: sampled");
}

/* PoCL's own vload_half8 crashes at an address that is no multiple of 16. */
static void vectors_of_halves_need_no_alignment(void **state)
{
    struct hone_error err;
    const cJSON *document = keep_json(hone_fused_document("rmsnorm", NULL, "opencl", &err));
    const cJSON *problem =
        parse_json(quoted("{'shape': {'rows': 99, 'cols': 19}, 'tensors': {'x': 'fp16:row', 'y': 'fp16:row'}}"));
    test_device_open(&device, REAL_DEVICE);
    test_device_load(&device, document, problem);
    cJSON *config = (cJSON *)default_config(document, problem);
    if (strcmp(device.info.type, "cpu") == 0) {
        cJSON_SetNumberValue(hone_json_get(config, "VW"), fmin(8, (double)integer_at(config, "VW")));
        cJSON_SetNumberValue(hone_json_get(config, "GROUP"), 8);
    }
    assert_string_equal(test_device_fault(&device, config), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        device_test(a_kernel_for_a_slightly_different_expression_is_wrong),
        device_test(an_expression_that_is_never_finite_is_refused),
        device_test(vectors_of_halves_need_no_alignment),
        device_test(a_wrong_epilogue_is_wrong),
        device_test(a_large_simulated_gemm_is_sampled_with_its_epilogues_inputs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
