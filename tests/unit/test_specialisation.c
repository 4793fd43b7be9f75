/* Specialisation keys, buckets and alignment, without a device. */
#include "backends/stage.h"
#include "core/alignment.h"
#include "core/plan_json.h"
#include "core/random.h"
#include "core/space.h"
#include "core/specialisation.h"
#include "ops/builtin.h"
#include "tests/support/test.h"

#include <inttypes.h>

#define key_test(function) cmocka_unit_test_teardown(function, clean_up)
#define BUFFER(name, more) "{'name': '" name "', 'dtype': 'fp32', 'size': 'w', " more "}"
#define OUT BUFFER("out", "'access': 'write'")
#define SRC BUFFER("src", "'access': 'read'")
#define WITH_ARG(members) "'args': [" OUT ", {'name': 'x', " members "}]"
#define CONSTEXPR ", 'specialisation': 'constexpr'"

static const char sound[] = "{'kind': 'blur', 'source_text': 'BX', 'shape': ['w', 'h'], 'params': {'BX': [1, 2, 4]},"
                            " 'args': [" SRC ", " OUT ", {'name': 'width', 'dtype': 'int64', 'value': 'w'}],"
                            " 'launches': [{'kernel': 'blur', 'global': ['w', 'h']}]}";
static const struct hone_device_info cpu = {
    .type = "cpu", .compute_units = 2, .max_work_group_size = 4096, .local_mem_size = 512 << 10, .vector_width = 8
};

static struct hone_operation *parsed[64];
static size_t parsed_count;
static struct hone_error err;

static int clean_up(void **state)
{
    while (parsed_count > 0)
        hone_operation_free(parsed[--parsed_count]);
    return release_kept(state);
}

/* The sound document with some members replaced, or NULL. */
static const struct hone_operation *try_with(const char *members)
{
    cJSON *document = parse_json(quoted(sound)), *member;
    cJSON_ArrayForEach (member, parse_json(quoted(format("{%s}", members))))
        hone_json_put_copy(document, member->string, member);
    assert_true(parsed_count < HONE_COUNT(parsed));
    return parsed[parsed_count++] = hone_operation_parse(document, &err);
}

static const struct hone_operation *with(const char *members)
{
    const struct hone_operation *op = try_with(members);
    if (!op)
        give_up("%s", err.message);
    return op;
}

static void expect_ok(enum hone_status status)
{
    if (status != HONE_OK)
        give_up("%s", err.message);
}

static const cJSON *request(int64_t w, int64_t h, const char *unaligned)
{
    return parse_json(quoted(
        format("{'shape': {'w': %" PRId64 ", 'h': %" PRId64 "}, 'attributes': {'unaligned': '%s'}}", w, h, unaligned)));
}

static struct hone_binding *bind(const struct hone_operation *op, const struct hone_operation *signature,
                                 const cJSON *json)
{
    struct hone_problem *problem = kept_memory(sizeof *problem);
    struct hone_binding *binding = kept_memory(sizeof *binding);
    expect_ok(hone_problem_parse(signature, json, problem, &err));
    expect_ok(hone_bind(binding, op, problem, &cpu, &err));
    return binding;
}

static struct hone_binding *at(const struct hone_operation *op, int64_t w, const char *unaligned)
{
    return bind(op, op, request(w, 1, unaligned));
}

static struct hone_specialisation keys(const struct hone_binding *binding)
{
    struct hone_specialisation without, made;
    struct hone_plan plan;
    expect_ok(hone_specialise(binding, &without, NULL, &err));
    expect_ok(hone_specialise(binding, &made, &plan, &err));
    assert_string_equal(made.key.text, without.key.text);
    return made;
}

static bool share_answer(const struct hone_binding *a, const struct hone_binding *b)
{
    return strcmp(keys(a).key.text, keys(b).key.text) == 0;
}

static bool share_kernel(const struct hone_binding *a, const struct hone_binding *b)
{
    return strcmp(keys(a).kernel.text, keys(b).kernel.text) == 0;
}

static const cJSON *plan_of(const struct hone_binding *binding)
{
    cJSON *plan = hone_plan_to_json(binding, &err);
    if (!plan)
        give_up("%s", err.message);
    return keep_json(plan);
}

static void bad_declarations_name_the_field(void **state)
{
    static const char *const mistakes[][2] = {
        { "'buckets': ['w']", "'buckets' must be an object" },
        { "'buckets': {'ww': 8}", "buckets.ww: 'shape' has no such size; did you mean 'w'?" },
        { "'buckets': {'w': 8, 'w': 4}", "buckets.w: it is given twice" },
        { "'buckets': {'w': 'log'}", "buckets.w: must be \"exact\", \"power_of_two\", or a whole number" },
        { "'buckets': {'w': 0}", "buckets.w: must be" },
        { "'buckets': {'w': 2.5}", "buckets.w: must be" },
        { "'buckets': {'w': 1e300}", "buckets.w: must be" },
        { "'divisibility': 24", "divisibility: must be a power of two from 1 to 128 bytes, not 24" },
        { "'divisibility': 256", "divisibility: must be a power of two" },
        { "'divisibility': 0", "divisibility: must be a power of two" },
        { "'divisibility': 16, 'launches': null", "divisibility: only an operation with 'launches'" },
        { WITH_ARG("'dtype': 'int32', 'value': 1, 'specialisation': 'specialized'"),
          "args[1] (x): specialisation: unknown class 'specialized'; did you mean 'specialised'?" },
        { WITH_ARG("'dtype': 'int32', 'value': 1, 'specialisation': true"), "'specialisation' must be" },
        { WITH_ARG("'dtype': 'fp32', 'size': 1, 'access': 'read'" CONSTEXPR),
          "args[1] (x): specialisation: only a scalar can be constexpr" },
        { WITH_ARG("'dtype': 'fp32', 'size': 1, 'access': 'workspace', 'specialisation': 'specialised'"),
          "specialisation: only a scalar, an input or an output" },
        { "'args': [" OUT ", {'name': 'BX', 'dtype': 'int32', 'value': 1" CONSTEXPR "}]", "a parameter or define has" },
        { "'args': [" OUT ", {'name': 'x\\n#error', 'dtype': 'int32', 'value': 1" CONSTEXPR "}]", "so name it with" },
        { "'constraints': ['width_aligned']", "unknown name 'width_aligned'" },
    };
    for (size_t i = 0; i < HONE_COUNT(mistakes); i++)
        assert_contains(try_with(mistakes[i][0]) ? "accepted" : err.message, mistakes[i][1]);
}

static void a_file_that_says_nothing_is_as_it_was(void **state)
{
    const struct hone_operation *op = with("");
    assert_lacks(print_json(op->document), "unaligned");
    assert_string_equal(hone_problem_key(at(op, 5, "")->problem).text, "h=1 w=5");
    assert_string_equal(text_at(plan_of(at(op, 5, "out")), "source_text"), "#define BX 1\n#line 1\nBX");
    assert_string_equal(keys(at(op, 5, "")).text, "h=1 w=5 | src:fp32,aligned out:fp32,aligned width:i32");
    assert_false(share_answer(at(op, 5, ""), at(op, 6, "")));
    assert_true(share_kernel(at(op, 5, ""), at(op, 6, "all")));
    assert_string_equal(with("'buckets': {'w': 8}")->identity.text, op->identity.text);
    assert_string_not_equal(with("'divisibility': 64")->identity.text, op->identity.text);

    /* A file's own names keep their meaning. */
    op = with("'attributes': {'unaligned': 'yes'}, 'let': {'out_aligned': '7'}, 'requires': ['out_aligned == 7']");
    assert_string_equal(hone_problem_key(at(op, 5, "very")->problem).text, "h=1 unaligned=\"very\" w=5");
    for (size_t i = 0; i < hone_builtins().count; i++)
        assert_false(hone_has_buckets(hone_builtins().items[i]));
}

static void sizes_share_a_key_exactly_within_a_bucket(void **state)
{
    const struct hone_operation *op = with("'buckets': {'w': 'power_of_two', 'h': 24}");
    uint64_t seed = 6;
    size_t shared = 0;
    for (int round = 0; round < 500; round++) {
        int64_t w[2], h[2], top_w[2] = { 1, 1 }, top_h[2] = { 0, 0 };
        for (int i = 0; i < 2; i++) {
            w[i] = 1 + (int64_t)hone_random_below(&seed, UINT64_C(4) << round % 9);
            h[i] = 1 + (int64_t)hone_random_below(&seed, 60);
            while (top_w[i] < w[i])
                top_w[i] *= 2;
            while (top_h[i] < h[i])
                top_h[i] += 24;
            assert_int_equal(hone_bucket_of(op, "w", w[i]), top_w[i]);
            assert_int_equal(hone_bucket_of(op, "h", h[i]), top_h[i]);
        }
        struct hone_binding *a = bind(op, op, request(w[0], h[0], "")), *b = bind(op, op, request(w[1], h[1], ""));
        expect_ok(hone_bind_config(b, parse_json("{\"BX\": 4}"), &err));
        assert_int_equal(share_answer(a, b), top_w[0] == top_w[1] && top_h[0] == top_h[1]);
        assert_false(share_kernel(a, b));
        shared += share_answer(a, b);
    }
    assert_in_range(shared, 20, 480);
    assert_int_equal(hone_bucket_of(op, "w", HONE_JSON_MAX_INT), INT64_C(1) << 53);
    assert_false(share_answer(at(with("'buckets': {'w': 32}"), 64, ""), at(with("'buckets': {'w': 64}"), 64, "")));
}

static const struct hone_operation *with_scalar(const char *members)
{
    return with(format("'buckets': {'w': 1e12}, 'source_text': 'HONE_VALUE_x', " WITH_ARG("%s"), members));
}

static void scalars_contribute_by_their_class(void **state)
{
    const struct hone_operation *op = with_scalar("'dtype': 'int64', 'value': 'w'");
    assert_true(share_answer(at(op, 1, ""), at(op, INT32_MAX, "")));
    assert_false(share_answer(at(op, INT32_MAX, ""), at(op, INT64_C(1) << 31, "")));
    assert_contains(keys(at(op, INT64_C(1) << 31, "")).text, "x:i64");
    assert_lacks(text_at(plan_of(at(op, 1, "")), "source_text"), "#define HONE_VALUE_x");

    op = with_scalar("'dtype': 'int32', 'value': 'w % 4', 'specialisation': 'specialised'");
    assert_true(share_answer(at(op, 3, ""), at(op, 7, "")) && share_kernel(at(op, 3, ""), at(op, 7, "")));
    assert_false(share_answer(at(op, 3, ""), at(op, 8, "")) || share_kernel(at(op, 3, ""), at(op, 8, "")));
    assert_contains(text_at(plan_of(at(op, 7, "")), "source_text"), "#define HONE_VALUE_x 3\n");
    assert_string_equal(print_json(json_at(plan_of(at(op, 7, "")), "launches.0.args")), quoted("['out','x']"));

    op = with_scalar("'dtype': 'int32', 'value': 'w'" CONSTEXPR);
    assert_false(share_answer(at(op, 3, ""), at(op, 7, "")) || share_kernel(at(op, 3, ""), at(op, 7, "")));
    assert_string_equal(print_json(json_at(plan_of(at(op, 7, "")), "launches.0.args")), quoted("['out']"));

    /* A reader has no config yet, so a value that depends on one can tell only kernels apart. */
    op = with_scalar("'dtype': 'int32', 'value': 'w * BX'" CONSTEXPR);
    assert_true(share_answer(at(op, 3, ""), at(op, 7, "")));
    assert_false(share_kernel(at(op, 3, ""), at(op, 7, "")));
}

static void a_constexpr_keeps_its_type_and_value(void **state)
{
    static const char *const literals[][2] = {
        { "'int32', 'value': '-w'", "(-5)" },
        { "'int32', 'value': '-2 ** 31'", "(-2147483647 - 1)" },
        { "'uint32', 'value': 'w'", "5U" },
        { "'int64', 'value': '2 ** 60 + 1'", "1152921504606846977L" },
        { "'fp32', 'value': 'w'", "5.0f" },
        { "'fp32', 'value': 0.1", "0.10000000149011612f" },
        { "'fp32', 'value': -1e300", "(-INFINITY)" },
        { "'fp64', 'value': 0.1", "0.1" },
        { "'u8', 'lanes': 2, 'value': [1, 'w']", "((uchar2)(1, 5))" },
    };
    for (size_t i = 0; i < HONE_COUNT(literals); i++) {
        const struct hone_operation *op = with_scalar(format("'dtype': %s" CONSTEXPR, literals[i][0]));
        assert_contains(text_at(plan_of(at(op, 5, "")), "source_text"), format("#define x %s\n", literals[i][1]));
    }
}

static void unaligned_buffers_have_one_spelling(void **state)
{
    const struct hone_operation *op = with("");
    static const char *const spellings[] = { "out,src", "src,out", " SRC , Out,", "all", "src,src,out,none" };
    for (size_t i = 0; i < HONE_COUNT(spellings); i++) {
        const struct hone_problem *problem = at(op, 5, spellings[i])->problem;
        assert_string_equal(hone_problem_key(problem).text, "h=1 unaligned=\"out,src\" w=5");
        assert_string_equal(text_at(keep_json(hone_problem_to_json(problem)), "attributes.unaligned"), "out,src");
    }
    assert_string_equal(hone_problem_key(at(op, 5, "None")->problem).text, "h=1 w=5");
    assert_int_equal(hone_problem_parse(op, request(5, 1, "out,width"), &(struct hone_problem){ 0 }, &err),
                     HONE_INVALID);
    assert_contains(err.message, "unaligned: blur/basic has no input or output 'width'");
}

static void alignment_decides_what_is_served_and_seen(void **state)
{
    const struct hone_operation *op =
        with("'divisibility': 32, 'source_text': 'HONE_ALIGNED_out HONE_ALIGNED_any', 'constraints': ['out_aligned'],"
             "'args': [" OUT ", " BUFFER("q", "'access': 'read', 'storage': 'qk'") ", " BUFFER(
                 "k", "'access': 'read', 'storage': 'qk'") ", " BUFFER("any", "'access': 'read', 'specialisation': "
                                                                              "'do_not_specialise'") "]");
    const struct hone_binding *earlier = at(op, 5, "");
    uint64_t seed = 16;
    for (int round = 0; round < 200; round++) {
        static const char *const names[] = { "out", "q", "k", "any" };
        bool aligned[HONE_COUNT(names)];
        char unaligned[32] = "";
        for (size_t i = 0; i < HONE_COUNT(names); i++) {
            aligned[i] = hone_random_below(&seed, 2);
            if (!aligned[i])
                hone_append_item(unaligned, sizeof unaligned, names[i]);
        }
        bool out = aligned[0], views = aligned[1] && aligned[2];
        struct hone_binding *binding = at(op, 5, unaligned);
        const cJSON *plan = plan_of(binding);
        assert_int_equal(hone_config_check(binding, HONE_WHOLE_SPACE.traits, &err) == HONE_OK, out);
        assert_contains(text_at(plan, "source_text"),
                        format("#define HONE_ALIGNED_out %d\n#define HONE_ALIGNED_any 0\n", out));
        assert_int_equal(integer_at(plan, "args.0.alignment"), out ? 32 : 4);
        assert_int_equal(integer_at(plan, "args.2.alignment"), views ? 32 : 4);
        assert_int_equal(integer_at(plan, "args.3.alignment"), 4);

        bool earlier_out = hone_is_aligned(earlier, 0), earlier_views = hone_is_aligned(earlier, 1);
        assert_int_equal(share_answer(earlier, binding), out == earlier_out && views == earlier_views);
        assert_int_equal(share_kernel(earlier, binding), out == earlier_out);
        assert_int_equal(hone_alignment_serves(earlier->problem, binding->problem),
                         out >= earlier_out && views >= earlier_views);
        earlier = binding;
    }
}

static void a_competitor_sees_alignment_by_its_own_names(void **state)
{
    static const char renamed[] =
        "'args': [" BUFFER("to", "'access': 'write'") ", " BUFFER("from", "'access': 'read'") "]";
    const struct hone_operation *signature = with("");
    struct hone_binding *binding = bind(with(renamed), signature, request(5, 1, "src"));
    assert_true(hone_is_aligned(binding, 0));
    assert_false(hone_is_aligned(binding, 1));
    assert_string_equal(text_at(plan_of(binding), "args.1.role"), "src");
    assert_int_equal(hone_bind(binding, with("'divisibility': 64"), binding->problem, &cpu, &err), HONE_UNSUPPORTED);
    assert_contains(err.message, "its divisibility is 64 bytes, but that of blur/basic is only 16");
}

static void a_device_that_cannot_misalign_says_so(void **state)
{
    struct hone_device gpu = { .info = { .id = "opencl:1", .memory_size = 1 << 30, .max_buffer_size = 1 << 30 } };
    struct hone_stage *stage = kept_memory(sizeof *stage);
    stage->device = stage->arena.device = &gpu;
    assert_int_equal(hone_stage_load(stage, at(with(""), 5, "src"), &err), HONE_UNSUPPORTED);
    assert_contains(err.message, "opencl:1 aligns every buffer itself, so it cannot measure unaligned=src");
}

static const char *fill_of(const char *members)
{
    cJSON *plan =
        keep_json(hone_plan_to_json(at(with(format(WITH_ARG("'dtype': 'int16', %s"), members)), 3, ""), &err));
    return plan ? hone_json_text(json_at(plan, "args.1"), "fill_hex", "none") : err.message;
}

static void a_plan_holds_the_fills_that_a_kernel_relies_on(void **state)
{
    assert_string_equal(fill_of("'size': 1e9, 'access': 'workspace', 'fill': 'w'"), "0300");
    assert_string_equal(fill_of("'size': 'w', 'access': 'workspace', 'fill': 'i - 1'"), "ffff00000100");
    assert_string_equal(fill_of("'size': 'w', 'access': 'write', 'fill': 0"), "0000");
    assert_string_equal(fill_of("'size': 'w', 'access': 'read_write', 'fill': 0"), "none");
    assert_string_equal(fill_of("'size': 'w', 'access': 'workspace'"), "none");
    assert_contains(fill_of("'size': 1e9, 'access': 'workspace', 'fill': 'i'"), "argument x: a plan holds at most");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        key_test(bad_declarations_name_the_field),           key_test(a_file_that_says_nothing_is_as_it_was),
        key_test(sizes_share_a_key_exactly_within_a_bucket), key_test(scalars_contribute_by_their_class),
        key_test(a_constexpr_keeps_its_type_and_value),      key_test(unaligned_buffers_have_one_spelling),
        key_test(alignment_decides_what_is_served_and_seen), key_test(a_competitor_sees_alignment_by_its_own_names),
        key_test(a_device_that_cannot_misalign_says_so),     key_test(a_plan_holds_the_fills_that_a_kernel_relies_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
