/* What the generator makes of an expression for OpenCL: its defaults, its names, and its own maths functions. */
#include "core/random.h"
#include "core/space.h"
#include "ops/builtin.h"
#include "ops/fused/graph.h"
#include "tests/support/home.h"
#include "tests/support/test_device.h"

#define PICK(random, list) ((list)[hone_random_below(random, HONE_COUNT(list))])

static struct test_device device;

static cJSON *document_of(const char *expr)
{
    struct hone_error err;
    cJSON *document = hone_fused_document("fused", expr, "opencl", &err);
    if (!document)
        give_up("%s: %s", expr, err.message);
    return keep_json(document);
}

/* The config that the document's own defaults give, which must be valid: no other may have to stand in for it. */
static cJSON *stated_default(const struct hone_operation *op, const cJSON *json, const struct hone_device_info *info)
{
    struct hone_error err;
    struct hone_problem problem;
    struct hone_binding binding;
    if (hone_problem_parse(op, json, &problem, &err) != HONE_OK ||
        hone_bind(&binding, op, &problem, info, &err) != HONE_OK)
        give_up("%s: %s", print_json(json), err.message);
    for (size_t p = 0; p < op->param_count; p++)
        if (hone_expr_eval(op->params[p].initial, binding.slots, NULL, &binding.slots[p], &err) != HONE_OK ||
            hone_values_find(op->params[p].values, binding.slots[p]) < 0)
            give_up("%s has no default for %s", op->params[p].name, print_json(json));
    cJSON *config = keep_json(hone_binding_config(&binding));
    if (hone_config_check(&binding, HONE_WHOLE_SPACE.traits, &err) != HONE_OK)
        give_up("%s on a %s, %s: %s", print_json(json), info->type, print_json(config), err.message);
    return config;
}

static struct hone_operation *operation_of(const cJSON *document)
{
    struct hone_error err;
    struct hone_operation *op = hone_operation_parse(document, &err);
    if (!op)
        give_up("%s", err.message);
    return op;
}

static void every_shape_and_device_has_a_valid_default(void **state)
{
    static const char *const exprs[] = { "y = x * b", "e = exp(x - max(x)); y = e / sum(e) + b", "y = sum(x * b)" };
    static const char *const dtypes[] = { "fp32", "fp16", "int8" }, *const layouts[] = { "row", "row_vector" };
    static const long long sizes[] = { 1, 2, 3, 7, 16, 20, 100, 1000, 4096, 50257, 1 << 20, 3000000001 };
    static const struct hone_device_info devices[] = {
        { .type = "cpu", .compute_units = 2, 4096, 1 << 20, 16 },
        { .type = "cpu", .compute_units = 96, 8192, 32768, 4 },
        { .type = "gpu", .compute_units = 132, 1024, 49152, 1 },
        { .type = "gpu", .compute_units = 8, 256, 16384, 4 },
        { .type = "accelerator", .compute_units = 1, 1, 1024, 1 },
    };
    uint64_t random = 1;
    for (size_t e = 0; e < HONE_COUNT(exprs); e++, release_kept(state)) {
        struct hone_operation *op = operation_of(document_of(exprs[e]));
        for (int i = 0; i < 600; i++) {
            long long rows = PICK(&random, sizes), cols = PICK(&random, sizes);
            const char *dtype = PICK(&random, dtypes);
            const char *problem =
                format("{'shape': {'rows': %lld, 'cols': %lld}, 'tensors': {'x': '%s', 'y': '%s', 'b': '%s:%s'},"
                       " 'attributes': {'unaligned': '%s'}}",
                       rows, cols, dtype, dtype, dtype, PICK(&random, layouts), i % 4 ? "none" : "y");
            if (rows <= (1LL << 34) / cols)
                stated_default(op, parse_json(quoted(problem)), &PICK(&random, devices));
        }
        hone_operation_free(op);
    }
}

static void assert_default_is_right(const cJSON *document, const char *attribute, const char *expr, const char *shape)
{
    struct hone_operation *op = operation_of(document);
    cJSON *problem = parse_json(quoted(format("{'shape': {%s}, 'attributes': {'%s': '%s'}}", shape, attribute, expr)));
    test_device_load(&device, document, problem);
    assert_string_equal(test_device_fault(&device, stated_default(op, problem, &device.info)), "");
    hone_operation_free(op);
}

static void no_name_means_anything_to_the_compiler(void **state)
{
    const char *expr = "at = float + kernel * VW; totals = sum(at) + span - kept; t3 = totals * span_ + t + in_t; "
                       "return = t3 + __global + row_sum; LOAD = at > INPUTS";
    const char *epilogue = "C = acc * t + float + g + x + c + all + epilogue_ + i";
    struct hone_error err;
    test_device_open(&device, OCLGRIND_GPU);
    assert_default_is_right(document_of(expr), "expr", expr, "'rows': 3, 'cols': 8");
    assert_contains(text_at(document_of(expr), "source_text"), "\n    const vreg v_at = v_float + t");

    const cJSON *plain = hone_builtins_of("gemm/basic", "opencl").items[1]->document;
    cJSON *gemm = keep_json(cJSON_Duplicate(plain, true));
    assert_int_equal(hone_epilogue_apply(gemm, epilogue, &err), HONE_OK);
    assert_default_is_right(gemm, "epilogue", epilogue, "'m': 3, 'n': 5, 'k': 2");
    assert_int_equal(hone_epilogue_apply(keep_json(cJSON_Duplicate(plain, true)), "acc * alpha", &err), HONE_INVALID);
    assert_contains(err.message, "column 7, at 'alpha': the GEMM uses the name 'alpha' itself");
}

/* The inputs lie near 1, so they are stretched until they overflow, underflow, and mix small angles with large. */
static void maths_functions_are_right_over_their_whole_range(void **state)
{
    const char *expr =
        "w = 1 / (x * x * x); a = exp(x * 128); b = log(abs(w * w * w) * 1e-30); c = tanh(x * x * x * 16); "
        "d = erf(x * x * x * 8); e = sin(w / 1024); f = cos(w / 1024)";
    test_device_open(&device, REAL_DEVICE);
    assert_default_is_right(document_of(expr), "expr", expr, "'rows': 1, 'cols': 100000");
}

/* Few rows are shared among work-groups, whose totals meet in memory between launches. */
static void split_rows_give_the_same_totals(void **state)
{
    static const char *const configs[] = {
        "'VW': 4, 'UNROLL_BY': 1, 'WORK': 1, 'GROUP': 32, 'TEAM': 2",
        "'VW': 1, 'UNROLL_BY': 2, 'WORK': 2, 'GROUP': 32, 'TEAM': 32",
    };
    const char *expr = "e = exp(x - max(x)); y = e / sum(e); s = sum(y * y) + min(x)";
    test_device_open(&device, OCLGRIND_GPU);
    test_device_load(&device, document_of(expr),
                     parse_json(quoted(format("{'shape': {'rows': 3, 'cols': 147}, 'tensors': {'s': "
                                              "'fp32:column_vector'}, 'attributes': {'expr': '%s'}}",
                                              expr))));
    for (size_t i = 0; i < HONE_COUNT(configs); i++) {
        const char *config = format("{%s, 'STREAM': false, 'KEEP': false, 'FETCH': false, 'SPLIT': true}", configs[i]);
        assert_string_equal(test_device_fault(&device, parse_json(quoted(config))), "");
    }
}

static void softmax_takes_each_exponential_once(void **state)
{
    struct hone_error err;
    const cJSON *document = keep_json(hone_fused_document("softmax", NULL, "opencl", &err));
    assert_contains(text_at(document, "source_text"), "const vreg v_e = KEEP ? KEPT(0) : fused_exp(");
    assert_int_equal(integer_at(document, "let.kept_values"), 1);
    assert_int_equal(integer_at(document_of("y = x * rsqrt(sum(x * x))"), "let.kept_values"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_shape_and_device_has_a_valid_default, release_kept),
        cmocka_unit_test_teardown(softmax_takes_each_exponential_once, release_kept),
        device_test(no_name_means_anything_to_the_compiler),
        device_test(split_rows_give_the_same_totals),
        device_test(maths_functions_are_right_over_their_whole_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
