/* Operation documents, their sources and problems, and the built-in operations. */
#include "core/plan.h"
#include "core/random.h"
#include "core/source.h"
#include "core/space.h"
#include "ops/builtin.h"
#include "tests/support/test.h"

#include <math.h>

#define operation_test(function) cmocka_unit_test_teardown(function, clean_up)
#define OUT "{'name': 'out', 'dtype': 'fp32', 'size': 'w * h', 'access': 'write'}"

static const char sound[] = "{'kind': 'blur', 'source_text': 'BX', 'shape': ['w', 'h'],"
                            " 'tensors': {'X': ['fp32:row', 'fp16:column']},"
                            " 'params': {'BX': [1, 2, 4], 'TY': {'range': [1, 3]}}, 'args': [" OUT "],"
                            " 'launches': [{'kernel': 'blur', 'global': ['w', 'h'], 'local': ['BX', 'TY']}]}";

static const struct hone_device_info devices[] = {
    { .type = "cpu", .compute_units = 2, .max_work_group_size = 4096, .local_mem_size = 512 << 10, .vector_width = 8 },
    { .type = "cpu", .compute_units = 96, .max_work_group_size = 8192, .local_mem_size = 32 << 10, .vector_width = 16 },
    { .type = "cpu", .compute_units = 4, .max_work_group_size = 1024, .local_mem_size = 1 << 20, .vector_width = 4 },
    { .type = "gpu",
      .compute_units = 132,
      .max_work_group_size = 1024,
      .local_mem_size = 48 << 10,
      .vector_width = 1,
      .nvidia_capability = 90 },
    { .type = "gpu", .compute_units = 4, .max_work_group_size = 64, .local_mem_size = 16 << 10, .vector_width = 4 },
};

static const struct hone_device_info npu = { .type = "npu",
                                             .compute_units = 24,
                                             .max_work_group_size = 1,
                                             .l1_size = 512 << 10,
                                             .l0a_size = 64 << 10,
                                             .l0b_size = 64 << 10,
                                             .l0c_size = 128 << 10,
                                             .ub_size = 192 << 10 };

static struct hone_operation *op;
static struct hone_error err;

static int clean_up(void **state)
{
    hone_operation_free(op);
    op = NULL;
    return release_kept(state);
}

/* Parses the sound document with some members replaced, into `op`. */
static bool parse_with(const char *members)
{
    cJSON *document = parse_json(quoted(sound)), *member;
    cJSON_ArrayForEach (member, parse_json(quoted(format("{%s}", members))))
        hone_json_put_copy(document, member->string, member);
    hone_operation_free(op);
    op = hone_operation_parse(document, &err);
    return op != NULL;
}

static const char *identity_with(const char *members)
{
    if (!parse_with(members))
        give_up("%s", err.message);
    return format("%s", op->identity.text);
}

static void mistakes_name_the_field_and_the_remedy(void **state)
{
    static const char *const mistakes[][2] = {
        { "'constraint': []", "unknown field 'constraint'; did you mean 'constraints'?" },
        { "'kind': null", "'kind' is missing" },
        { "'kind': 'a/b'", "kind: use 1 to 100 letters" },
        { "'shape': 'w'", "'shape' must be a list" },
        { "'shape': ['w', 'h', 'BX']", "params.BX: 'BX' is declared twice" },
        { "'tensors': {'w': ['fp32']}", "tensors.w: a tensor needs a name" },
        { "'tensors': {'X': ['fp32:rows']}", "tensors.X: unknown layout 'rows'" },
        { "'attributes': {'a': {'type': 'real', 'default': 1}}", "'type' must be int or float, not 'real'" },
        { "'attributes': {'a': {'type': 'int', 'default': 0.5}}", "the default of an int must be a whole number" },
        { "'attributes': {'a': {'type': 'int', 'default': 0, 'stands_for': 'BX'}}", "stands_for: " },
        { "'args': [{'name': 'x', 'dtype': 'fp32', 'size': 1, 'access': 'read', 'read_when': 'w > 1'}]",
          "read_when: it goes only with" },
        { "'args': [{'name': 'x', 'dtype': 'fp32', 'size': 1, 'access': 'write', 'read_when': 'BX > 1'}]",
          "read_when: it cannot depend on a parameter" },
        { "'args': [{'name': 'x', 'dtype': 'int32', 'size': 1, 'access': 'read', 'fill': 'group_ends'}]",
          "only a grouped GEMM has group_ends" },
        { "'params': {'BX': []}", "params.BX: it has no values" },
        { "'params': {'BX': [1, 'two']}", "params.BX: 'two' is not a value of type int" },
        { "'params': {'BX': {'range': [4, 1]}}", "params.BX: a range is [low, high]" },
        { "'params': {'BX': {'range': [1, 1e12]}}", "more values than the limit" },
        { "'constraints': ['BX > 0', 'w % Bx == 0']",
          "constraints[1]: column 5 of \"w % Bx == 0\": unknown name 'Bx'" },
        { "'default': {'BX': 3}", "default.BX: 3 is not among the parameter's values" },
        { "'default': {'BZ': 1}", "default.BZ: unknown parameter 'BZ'; did you mean 'BX'?" },
        { "'flops': 'w * BX'", "flops: it cannot depend on a parameter" },
        { "'selections': [{'params': {'BX': [8]}}]", "selections[0]: BX: 8 is not among its declared values" },
        { "'params': {'BX': 'range(99999)'}, 'selections': [{'params': {'BX': 'range(99999)'}}]", "too many values" },
        { "'source_text': null, 'source': 'blur.cl'", "the daemon opens no files" },
        { "'args': []", "nothing can be checked" },
        { "'args': [" OUT ", " OUT "]", "args[1] (out): the name is already registered" },
        { "'args': [{'name': 'a', 'dtype': 'fp32', 'size': 1}]", "args[0] (a): 'access' is missing" },
        { "'args': [{'name': 'a', 'dtype': 'fp32', 'size': 'BX', 'access': 'write'}]", "for scratch memory use" },
        { "'args': [{'name': 'a', 'dtype': 'int32', 'value': 1, 'size': 1}]", "a scalar, which has no 'size'" },
        { "'launches': []", "launches: give at least one launch" },
        { "'launches': [{'kernel': 'k', 'global': [1, 1], 'local': [1]}]", "'global' has 2 sizes, but 'local' has 1" },
        { "'launches': [{'kernel': 'k', 'global': 1, 'args': ['ot']}]", "unknown argument 'ot'; did you mean 'out'?" },
        { "'reference': {'kernel': 'plain'}", "reference: 'global' is missing" },
        { "'tolerance': {'relative': -1}", "tolerance: 'relative' cannot be negative" },
    };
    for (size_t i = 0; i < HONE_COUNT(mistakes); i++)
        assert_contains(parse_with(mistakes[i][0]) ? "accepted" : err.message, mistakes[i][1]);
}

static void identity_covers_what_a_trial_depends_on(void **state)
{
    static const char *const same[] = {
        "'params': {'BX': [8, 16], 'TY': [1]}",    "'constraints': ['w % BX == 0']", "'default': {'BX': 2}",
        "'selections': [{'params': {'BX': [1]}}]", "'summary': 'new words'",
    };
    static const char *const different[] = {
        "'source_text': 'BX + 1'",
        "'options': ['-cl-mad-enable']",
        "'defines': {'N': 'w'}",
        "'launches': [{'kernel': 'blur', 'global': ['h', 'w']}]",
        "'reference': {'kernel': 'plain', 'global': 1}",
        "'tolerance': {'absolute': 0.1}",
        "'params': {'BX': [1.5], 'TY': [1]}",
        "'args': [{'name': 'out', 'dtype': 'fp32', 'size': 'w * h', 'access': 'read_write'}]",
    };
    const char *original = identity_with("");
    for (size_t i = 0; i < HONE_COUNT(same); i++)
        assert_string_equal(identity_with(same[i]), original);
    for (size_t i = 0; i < HONE_COUNT(different); i++)
        assert_string_not_equal(identity_with(different[i]), original);
}

static char *read_listed(const void *files, const char *path, struct hone_error *error)
{
    const char *text = hone_json_text(files, path, NULL);
    if (!text)
        hone_error_set(error, HONE_NOT_FOUND, "there is no %s", path);
    return text ? strdup(text) : NULL;
}

/* The inlined source of d/main.cl, or the error. */
static const char *inlined(const char *files)
{
    cJSON *document = parse_json(quoted("{'source': 'main.cl', 'options': ['-I', 'inc', '-w']}"));
    if (hone_source_inline(document, "d", (struct hone_files){ read_listed, parse_json(quoted(files)) }, &err) !=
        HONE_OK)
        return err.message;
    assert_string_equal(print_json(json_at(document, "options")), "[\"-w\"]");
    return text_at(document, "source_text");
}

static void includes_are_inlined_with_their_line_numbers(void **state)
{
    assert_string_equal(inlined("{'d/main.cl': 'one\\r\\n # include <a.h> // why\\nthree', 'd/inc/a.h': 'inner'}"),
                        quoted("#line 1 'main.cl'\none\n#line 1 'a.h'\ninner\n#line 2 'main.cl'\n // why\nthree\n"));
    assert_contains(inlined("{'d/main.cl': '#include <s/a.h>', 'd/s/a.h': '#include <b.h>', 'd/s/b.h': 'near',"
                            " 'd/b.h': 'far'}"),
                    "near");
    assert_lacks(inlined("{'d/main.cl': '/*\\n#include <a.h>\\n*/', 'd/a.h': 'inner'}"), "inner");
    assert_contains(inlined("{'d/main.cl': '#include <absent.h>'}"), "#include <absent.h>");
    assert_contains(inlined("{'d/main.cl': '#include <a.h>', 'd/a.h': '#pragma once\\n#include <main.cl>'}"),
                    "#ifndef");
    assert_string_equal(inlined("{}"), "source: there is no d/main.cl");
}

/* The problem's key, or the error. */
static const char *key_of(const char *text)
{
    const struct hone_operation *signature = op;
    const cJSON *json = parse_json(quoted(text));
    struct hone_problem problem;
    if (hone_problem_check_names(&signature, 1, json, &err) != HONE_OK ||
        hone_problem_parse(signature, json, &problem, &err) != HONE_OK)
        return err.message;
    return format("%s", hone_problem_key(&problem).text);
}

static void a_problem_has_one_key(void **state)
{
    static const char *const spellings[] = {
        "{'shape': {'w': 1000, 'h': 2}}",
        "{'shape': {'H': 2.0, 'W': 1e3}, 'tensors': {'x': 'FLOAT'}, 'attributes': {}}",
        "{'tensors': {'X': 'float32:Row'}, 'shape': {'h': 2, 'w': 1000}}",
    };
    for (size_t i = 0; i < HONE_COUNT(spellings); i++) {
        assert_true(parse_with(i % 2 ? "'shape': ['h', 'w']" : ""));
        assert_string_equal(key_of(spellings[i]), "X=fp32:row h=2 w=1000");
    }
    assert_contains(key_of("{'shape': {'w': 1}}"), "needs a size for h");
    assert_contains(key_of("{'shape': {'w': 1, 'W': 2, 'h': 1}}"), "given twice");
    assert_contains(key_of("{'shape': {'w': 0, 'h': 1}}"), "the size w must be a whole number");
    assert_contains(key_of("{'shape': {'w': 1e19, 'h': 1}}"), "the size w must be a whole number");
    assert_contains(key_of("{'shape': {'w': 1, 'hh': 1}}"), "did you mean 'h'?");
    assert_contains(key_of("{'shape': {'w': 1, 'h': 1}, 'attributes': {'w': 2}}"), "'w' is given twice");
}

static void a_plan_rounds_up_and_refuses_overflow(void **state)
{
    struct hone_binding binding;
    struct hone_plan plan;
    assert_true(parse_with(""));
    struct hone_problem problem = { .signature = op, .shape = { 10, 7 } };
    assert_int_equal(hone_bind(&binding, op, &problem, devices, &err), HONE_OK);
    assert_int_equal(hone_bind_config(&binding, parse_json(quoted("{'BX': 4, 'TY': 3}")), &err), HONE_OK);
    assert_int_equal(hone_plan_make(&binding, &op->launches, &plan, &err), HONE_OK);
    assert_true(plan.launches[0].global[0] == 12 && plan.launches[0].global[1] == 9 && plan.args[0].bytes == 280);
    char *source = hone_plan_source(&binding, op->source, &err);
    assert_string_equal(source, "#define BX 4\n#line 1\nBX");
    free(source);
    for (int bits = 28; bits <= 52; bits += 4) {
        problem.shape[0] = problem.shape[1] = INT64_C(1) << bits;
        assert_int_equal(hone_bind(&binding, op, &problem, devices, &err), HONE_OK);
        assert_int_equal(hone_plan_shared(&binding, &plan, &err), HONE_INVALID);
    }
}

/* The declared default itself, not the first valid config that would stand in for it. */
static enum hone_status check_default(struct hone_binding *binding, const struct hone_device_info *device)
{
    const struct hone_operation *builtin = binding->op;
    struct hone_plan plan;
    for (size_t p = 0; p < builtin->param_count; p++) {
        const struct hone_param *param = &builtin->params[p];
        struct hone_value *value = &binding->slots[HONE_SLOT_PARAMS + p];
        if (param->initial)
            HONE_TRY(hone_expr_eval(param->initial, binding->slots, NULL, value, &err));
        if (hone_values_find(param->values, *value) < 0)
            return hone_fail(&err, HONE_INVALID, "the default of %s is not among its values", param->name);
    }
    HONE_TRY(hone_config_check(binding, HONE_WHOLE_SPACE.traits, &err));
    HONE_TRY(hone_plan_make(binding, &builtin->launches, &plan, &err));
    for (const struct hone_plan_launch *launch = plan.launches; launch < plan.launches + plan.launch_count; launch++) {
        size_t items = 1;
        for (unsigned d = 0; d < launch->launch->dims; d++)
            items *= launch->local[d];
        if (items > (size_t)device->max_work_group_size)
            return hone_fail(&err, HONE_INVALID, "a work-group has %zu items", items);
    }
    return HONE_OK;
}

static struct hone_problem random_problem(const struct hone_operation *signature, uint64_t *random)
{
    struct hone_problem problem = { .signature = signature };
    for (size_t i = 0; i < signature->shape_count; i++)
        problem.shape[i] = (int64_t)exp2(14 * hone_random_unit(random));
    for (size_t i = 0; i < signature->tensor_count; i++)
        problem.tensors[i] = signature->tensors[i].accepted[hone_random_below(random, signature->tensors[i].count)];
    return problem;
}

static void every_builtin_has_a_valid_default(void **state)
{
    struct hone_builtins builtins = hone_builtins();
    uint64_t random = 1;
    for (size_t b = 0; b < builtins.count; b++) {
        int accepted = 0;
        for (size_t i = 0; i < 1000; i++) {
            const struct hone_device_info *device =
                builtins.items[b]->native ? &npu : &devices[i % HONE_COUNT(devices)];
            struct hone_problem problem = random_problem(builtins.items[b], &random);
            struct hone_binding binding;
            if (hone_bind(&binding, builtins.items[b], &problem, device, &err) != HONE_OK)
                continue;
            accepted++;
            if (check_default(&binding, device) != HONE_OK)
                give_up("%s, %s, device %zu: %s", binding.op->name, hone_problem_key(&problem).text,
                        i % HONE_COUNT(devices), err.message);
        }
        assert_true(accepted > 0);
    }
}

static void common_slips_in_json_are_named(void **state)
{
    static const char *const slips[][2] = {
        { "{\"a\": 1,\n}", "remove the comma" },    { "[1, 2, ]", "remove the comma" },
        { "{\n// note\n\"a\": 1}", "no comments" }, { "{'a': 1}", "double quotes" },
        { "{\"a\": True}", "lower case" },
    };
    for (size_t i = 0; i < HONE_COUNT(slips); i++) {
        assert_null(hone_json_parse(slips[i][0], strlen(slips[i][0]), &err));
        assert_contains(err.message, slips[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        operation_test(common_slips_in_json_are_named),
        operation_test(mistakes_name_the_field_and_the_remedy),
        operation_test(identity_covers_what_a_trial_depends_on),
        operation_test(includes_are_inlined_with_their_line_numbers),
        operation_test(a_problem_has_one_key),
        operation_test(a_plan_rounds_up_and_refuses_overflow),
        operation_test(every_builtin_has_a_valid_default),
    };
    return cmocka_run_group_tests_name("operation", tests, NULL, NULL);
}
