/* Spaces, against brute force on seeded random ones, and at sizes that only sampling can handle. */
#include "core/random.h"
#include "core/space.h"
#include "tests/support/test.h"

#include <math.h>

struct subject {
    struct hone_operation *op;
    struct hone_problem problem;
    struct hone_space *space;
};

static void open_space(struct subject *subject, const char *members, struct hone_space_options options)
{
    struct hone_error err;
    struct hone_binding binding;
    struct hone_device_info device = { .max_work_group_size = 256 };
    cJSON *document = parse_json(quoted(format("{'kind': 'k', 'language': 'none', 'shape': ['n'], %s}", members)));
    if (!(subject->op = hone_operation_parse(document, &err)) ||
        hone_problem_parse(subject->op, parse_json(quoted("{'shape': {'n': 24}}")), &subject->problem, &err) !=
            HONE_OK ||
        hone_bind(&binding, subject->op, &subject->problem, &device, &err) != HONE_OK ||
        !(subject->space = hone_space_new(&binding, options, &err)))
        give_up("%s", err.message);
}

static void close_space(struct subject *subject)
{
    hone_space_free(subject->space);
    hone_operation_free(subject->op);
}

static double count_valid(const char *members, struct hone_space_options options)
{
    struct subject subject;
    open_space(&subject, members, options);
    double valid = hone_space_size(subject.space).valid;
    close_space(&subject);
    return valid;
}

static const char *random_members(uint64_t *random)
{
    static const char *const forms[] = { "P%d %% P%d == 0", "P%d * P%d <= n", "P%d != P%d", "n %% P%d == 0 or P%d > 2",
                                         "P%d > 1 and 12 // (P%d - 2) > 3" };
    const char *params = "", *constraints = "";
    for (int p = 0; p < 5; p++)
        params =
            format("%s%s'P%d': {'range': [1, %d]}", params, p ? "," : "", p, 1 + (int)hone_random_below(random, 5));
    for (int c = (int)hone_random_below(random, 4); c > 0; c--) {
        int a = (int)hone_random_below(random, 5), b = (int)hone_random_below(random, 5);
        const char *form = forms[hone_random_below(random, HONE_COUNT(forms))];
        constraints = format("%s'%s'%s", constraints, format(form, a, b), c > 1 ? "," : "");
    }
    const char *selections =
        hone_random_below(random, 3) ? "" : "{'params': {'P1': [1]}}, {'params': {'P3': 1, 'P4': [1]}}";
    return format("'params': {%s}, 'constraints': [%s], 'selections': [%s]", params, constraints, selections);
}

/* The next point of the whole cross product, the last parameter changing fastest. */
static bool next_point(struct subject *subject, struct hone_config *point)
{
    for (size_t p = subject->op->param_count; p-- > 0; point->at[p] = 0)
        if (++point->at[p] < hone_space_values(subject->space, p).count)
            return true;
    return false;
}

static void pruning_agrees_with_brute_force(void **state)
{
    uint64_t random = 1;
    for (int round = 0; round < 300; round++) {
        struct subject subject;
        struct hone_error err;
        struct hone_config point = { 0 }, walked, picked;
        bool seen[5 * 5 * 5 * 5 * 5] = { false };
        uint64_t valid = 0;
        open_space(&subject, random_members(&random), HONE_WHOLE_SPACE);
        bool more = hone_space_first(subject.space, &walked);
        do {
            bool holds =
                hone_config_check(hone_space_bind(subject.space, &point), HONE_WHOLE_SPACE.traits, &err) == HONE_OK;
            assert_int_equal(hone_space_allows(subject.space, &point), holds);
            if (!holds)
                continue;
            assert_true(more);
            assert_memory_equal(&walked, &point, sizeof point);
            more = hone_space_next(subject.space, &walked);
            valid++;
        } while (next_point(&subject, &point));
        assert_false(more);
        assert_int_equal(hone_space_size(subject.space).valid, valid);
        for (uint64_t i = 0; i < valid; i++) {
            hone_space_pick(subject.space, i, &picked);
            size_t at = picked.at[0] + 5 * (picked.at[1] + 5 * (picked.at[2] + 5 * (picked.at[3] + 5 * picked.at[4])));
            assert_true(hone_space_allows(subject.space, &picked) && !seen[at]);
            seen[at] = true;
        }
        close_space(&subject);
    }
}

static const char *twenty_params(const char *constraint)
{
    const char *params = "";
    for (int p = 0; p < 20; p++)
        params = format("%s%s'P%d': {'range': [0, 9]}", params, p ? "," : "", p);
    return format("'params': {%s}, 'constraints': ['%s']", params, constraint);
}

static void huge_spaces_are_sampled(void **state)
{
    static const struct {
        const char *constraint;
        double valid, slack;
    } cases[] = {
        { "P0 > 4 + P19", 15e18, 1e-9 },
        { "(P0+P1+P2+P3+P4+P5+P6+P7+P8+P9+P10+P11+P12+P13+P14+P15+P16+P17+P18+P19) % 2 == 0", 5e19, 0.05 },
        { "P0<=P1<=P2<=P3<=P4<=P5<=P6<=P7<=P8<=P9<=P10<=P11<=P12<=P13<=P14<=P15<=P16<=P17<=P18<=P19", 0, 0 },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        struct subject subject;
        struct hone_config config, last = { 0 };
        uint64_t random = 7;
        int changes = 0;
        open_space(&subject, twenty_params(cases[i].constraint), HONE_WHOLE_SPACE);
        struct hone_space_size size = hone_space_size(subject.space);
        assert_true(size.total == 1e20);
        assert_true(cases[i].valid == 0 || fabs(size.valid / cases[i].valid - 1) < cases[i].slack);
        assert_true(hone_space_default(subject.space, &config) && hone_space_allows(subject.space, &config));
        for (int draw = 0; draw < 50; draw++, last = config) {
            assert_true(hone_space_sample(subject.space, &random, &config) &&
                        hone_space_allows(subject.space, &config));
            changes += memcmp(&config, &last, sizeof config) != 0;
        }
        assert_true(changes > 25);
        close_space(&subject);
    }
}

static void selections_are_a_union_that_jobs_can_filter(void **state)
{
    const char *members = "'params': {'T': [1, 2, {'range': [4, 8, 2]}], 'B': [false, true]}, 'selections': ["
                          "{'params': {'T': [1, 2]}, 'kernel_type': 'aic_only', 'deterministic': true},"
                          "{'params': {'T': [2, 4, 6], 'B': true}, 'kernel_type': 0}]";
    assert_int_equal(count_valid(members, HONE_WHOLE_SPACE), 6);
    assert_int_equal(count_valid(members, (struct hone_space_options){ .traits = { 0, HONE_UNSTATED } }), 3);
    assert_int_equal(count_valid(members, (struct hone_space_options){ .traits = { HONE_UNSTATED, 1 } }), 4);
    assert_int_equal(count_valid(members, (struct hone_space_options){ .traits = { 0, 1 } }), 0);
}

static void constraints_see_the_shape_the_device_and_replaced_lists(void **state)
{
    const char *members = "'params': {'T': [4, 5, 12]}, 'constraints': ['n % T == 0', 'T * 32 <= max_work_group_size']";
    struct hone_space_options options = HONE_WHOLE_SPACE;
    assert_int_equal(count_valid(members, options), 1);
    options.params = parse_json(quoted("{'T': ['1', '2', '7', '2'], 'OTHER': [1]}"));
    assert_int_equal(count_valid(members, options), 2);
}

static void a_tied_parameter_follows_its_tensor(void **state)
{
    struct subject subject;
    struct hone_config config;
    open_space(&subject,
               "'tensors': {'x': ['fp16', 'fp32']},"
               "'params': {'T': {'type': 'dtype', 'values': ['fp32', 'fp16'], 'tied_to': 'x'}}",
               HONE_WHOLE_SPACE);
    assert_int_equal(hone_space_size(subject.space).valid, 1);
    assert_true(hone_space_default(subject.space, &config));
    assert_string_equal(hone_space_bind(subject.space, &config)->slots[0].text, "fp16");
    close_space(&subject);
}

static void a_computed_fraction_is_the_one_that_json_carries(void **state)
{
    struct subject subject;
    struct hone_config config;
    open_space(&subject, "'params': {'R': '[0.1, 0.1 * 3, 0.3]'}, 'default': {'R': '0.1 * 3'}", HONE_WHOLE_SPACE);
    assert_true(hone_space_size(subject.space).valid == 2);
    assert_true(hone_space_default(subject.space, &config));
    assert_true(hone_space_bind(subject.space, &config)->slots[0].real == 0.3);
    close_space(&subject);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pruning_agrees_with_brute_force),
        cmocka_unit_test(huge_spaces_are_sampled),
        cmocka_unit_test(selections_are_a_union_that_jobs_can_filter),
        cmocka_unit_test(constraints_see_the_shape_the_device_and_replaced_lists),
        cmocka_unit_test(a_tied_parameter_follows_its_tensor),
        cmocka_unit_test(a_computed_fraction_is_the_one_that_json_carries),
    };
    return cmocka_run_group_tests(tests, NULL, release_kept);
}
