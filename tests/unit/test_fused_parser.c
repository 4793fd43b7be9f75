/* The language of fused expressions: what it means, its one spelling, and what it refuses. */
#include "core/random.h"
#include "ops/fused/graph.h"
#include "tests/support/test.h"

#define PICK(random, list) ((list)[hone_random_below(random, HONE_COUNT(list))])

static struct hone_fused_graph *kept(struct hone_fused_graph *graph)
{
    struct hone_fused_graph *copy = graph ? memcpy(kept_memory(sizeof *graph), graph, sizeof *graph) : NULL;
    free(graph);
    return copy;
}

static struct hone_fused_graph *parsed(const char *text)
{
    struct hone_error err;
    struct hone_fused_graph *graph = kept(hone_fused_parse(text, NULL, &err));
    if (!graph)
        give_up("%s: %s", text, err.message);
    return graph;
}

static const char *refusal(const char *text, bool is_epilogue)
{
    struct hone_error err;
    if (kept(is_epilogue ? hone_epilogue_parse(text, &err) : hone_fused_parse(text, NULL, &err)))
        give_up("'%s' was accepted", text);
    assert_int_equal(err.code, HONE_INVALID);
    return format("%s", err.message);
}

static const char *listing(const struct hone_fused_graph *graph)
{
    char *text = kept_memory(1 << 14);
    text[0] = '\0';
    for (const struct hone_fused_call *call = graph->calls; call < graph->calls + graph->call_count; call++) {
        hone_append(text, 1 << 14, "%u=%s:%a", call->output, call->kind->name, call->constant);
        for (unsigned i = 0; i < call->input_count; i++)
            hone_append(text, 1 << 14, " %u", call->inputs[i]);
        hone_append(text, 1 << 14, "; ");
    }
    return text;
}

static const char *repeated(const char *start, const char *pattern, int times, const char *end)
{
    for (int i = 0; i < times; i++)
        start = format("%s%s%s", start, pattern, pattern[strlen(pattern) - 1] == '_' ? format("%d", i) : "");
    return format("%s%s", start, end);
}

static void operators_bind_as_in_python(void **state)
{
    static const char *const same[][2] = {
        { "y = a + b * c", "y = a + (b * c)" },
        { "y = a - b - c", "y = (a - b) - c" },
        { "y = -a ** b", "y = -(a ** b)" },
        { "y = a ** b ** c", "y = a ** (b ** c)" },
        { "y = a < b < c", "y = a < b and b < c" },
        { "y = not a < b or c", "y = (not (a < b)) or c" },
        { "y = a + a if a > 0 else a", "t = a + a; y = where(a > 0, t, a)" },
    };
    for (size_t i = 0; i < HONE_COUNT(same); i++)
        assert_string_equal(listing(parsed(same[i][0])), listing(parsed(same[i][1])));
    assert_string_not_equal(listing(parsed("y = a - b - c")), listing(parsed("y = a - (b - c)")));
    assert_lacks(listing(parsed("y = a ** 3")), "pow");
}

static void text_as_people_type_it_has_one_spelling(void **state)
{
    static const char *const spellings[][2] = {
        { "  y=WHERE( x>0,x*2.50,0. )+bias ;", "y = where(x > 0, x * 2.5, 0) + bias" },
        { "t = x + # half\r\n  1E0\r\n\r\ny = Maximum(t,\r\n 0)\r\n", "t = x + 1; y = max(t, 0)" },
        { "OUT s=sum(x)\ny=x/s", "out s = sum(x); y = x / s" },
        { "out y = x / COLS", "y = x / cols" },
    };
    for (size_t i = 0; i < HONE_COUNT(spellings); i++)
        assert_string_equal(parsed(spellings[i][0])->canonical, spellings[i][1]);
}

static void the_graph_knows_its_tensors_and_passes(void **state)
{
    struct hone_error err;
    const char *text = "e = exp(x - max(x)); y = e / sum(e) + b";
    const struct hone_fused_graph *graph = parsed(text);
    assert_int_equal(graph->pass_count, 3);
    assert_int_equal(graph->input_count, 2);
    assert_int_equal(graph->memory_count, 3);
    graph = kept(hone_fused_parse(text, parse_json("{\"e\": \"fp16\"}"), &err));
    assert_int_equal(graph->memory_count, 4);
    assert_string_equal(graph->tensors[graph->memory[2]].name, "e");
    assert_contains(graph->canonical, "out e = ");
}

static void mistakes_are_refused_with_their_position(void **state)
{
    static const char *const cases[][2] = {
        { "", "column 1, at the end: the expression is empty" },
        { "x + 1", "column 1, at 'x + 1': expected a name and '='" },
        { "y = x +", "column 8, at the end: expected a number" },
        { "y = (x + 1", "column 11, at the end: expected an operator or ')'" },
        { "y = x + 1)", "column 10, at ')': this bracket closes nothing" },
        { "y = 2 x", "column 7, at 'x': expected an operator" },
        { "y = 2x", "column 5, at '2x': this is not a number" },
        { "y = 1e39", "column 5, at '1e39': the number is too large" },
        { "y = 1 + gleu(x)", "column 9, at 'gleu(x)': unknown function 'gleu'" },
        { "y = sqr(x)", "did you mean 'sqrt'?" },
        { "y = max(a, b, c)", "column 5, at 'max(a, b, c)': max takes 2 or 1 arguments, not 3" },
        { "y = sum(x, axis=1)", "column 16, at '=1)': arguments have no names" },
        { "t = x\r\ny = t ^ 2", "line 2, column 7, at '^ 2': there is no '^'" },
        { "y = x[0]", "column 6, at '[0]': there is no '['" },
        { "y = x \xc3\x97 2", "column 7, at '\xc3\x97 2': this character has no meaning" },
        { "y = x /* z */", "column 8, at '* z */'" },
        { "x = x + 1", "column 1, at 'x = x + 1': 'x' is read as an input" },
        { "y = a; y = b", "column 8, at 'y = b': 'y' is assigned already" },
        { "rows = x", "column 1, at 'rows = x': 'rows' cannot be assigned" },
        { "y = expr", "column 5, at 'expr': 'expr' is an attribute" },
        { "y = x + x_DTYPE", "column 9, at 'x_DTYPE': a tensor's name cannot end in _DTYPE" },
    };
    static const char *const epilogues[][2] = {
        { "acc - max(acc)", "column 7, at 'max(acc)': an epilogue sees one element at a time" },
        { "1 + mean(acc)", "column 5, at 'mean(acc)'" },
        { "y = acc", "column 1, at 'y = acc': an epilogue has one output, C" },
        { "relu(C)", "column 6, at 'C)': an epilogue cannot read C; the GEMM's result is acc" },
        { "relu(bias)", "an epilogue must read acc" },
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++)
        assert_contains(refusal(cases[i][0], false), cases[i][1]);
    for (size_t i = 0; i < HONE_COUNT(epilogues); i++)
        assert_contains(refusal(epilogues[i][0], true), epilogues[i][1]);
}

static void an_output_must_hold_its_value(void **state)
{
    static const enum hone_layout layouts[] = { HONE_ROW, HONE_SCALAR, HONE_ROW_VECTOR, HONE_COLUMN_VECTOR };
    struct hone_error err;
    for (unsigned i = 0; i < 2 * 4 * 4; i++) {
        bool reduces = i >= 16;
        struct hone_tensor configs[] = { { HONE_FP32, layouts[i % 4] }, { HONE_FP16, layouts[i / 4 % 4] } };
        unsigned varies = hone_layout_varies(configs[0].layout) & (reduces ? HONE_BY_ROW : ~0U);
        bool fits = !(varies & ~hone_layout_varies(configs[1].layout));
        struct hone_fused_graph *graph = parsed(reduces ? "t = x; y = sum(t)" : "t = x; y = t + 1");
        assert_int_equal(hone_fused_bind(graph, configs, 3, 5, &err), fits ? HONE_OK : HONE_INVALID);
        if (!fits)
            assert_contains(err.message, "column 8, at 'y = ");
    }
    assert_contains(err.message, "impossible broadcast: y is a row_vector, but its value varies by row");
}

static void each_limit_is_reached_and_then_refused(void **state)
{
    const int deep = HONE_FUSED_MAX_NESTING, sums = HONE_FUSED_MAX_CALLS - 2, inputs = HONE_MAX_TENSORS - 1;
    parsed(repeated(repeated("y = ", "(", deep, "x"), ")", deep, ""));
    assert_contains(refusal(repeated("y = ", "(", 2000, "x"), false), "nested deeper than the limit of 32");
    assert_contains(refusal(repeated("y = ", "-", deep + 1, "x"), false), "nested deeper than the limit of 32");
    parsed(repeated("y = x", "+x", sums, ""));
    assert_contains(refusal(repeated("y = x", "+x", sums + 1, ""), false), "limit of 256 calls");
    parsed(repeated("y = 1", "+x_", inputs, ""));
    assert_contains(refusal(repeated("y = 1", "+x_", inputs + 1, ""), false), "than the limit of 16");
    parsed(repeated("y = ", "x", HONE_FUSED_MAX_NAME, ""));
    assert_contains(refusal(repeated("y = ", "x", HONE_FUSED_MAX_NAME + 1, ""), false), "at most 32 characters");
    parsed(format("%*s", HONE_FUSED_MAX_TEXT, "y = x"));
    assert_contains(refusal(format("%*s", HONE_FUSED_MAX_TEXT + 1, "y = x"), false), "limit of 4096 characters");
}

static const char *formula(uint64_t *random, int depth)
{
    static const char *const atoms[] = { "x", "b", "Gate", "1", "0.10", "2.", "1E-3", "3e10", "PI", "inf", "COLS" };
    static const char *const infixes[] = { "+", "-", "*", "/", "//", "%", "**", "<", ">=", "!=", "&", " AND ", " or " };
    static const char *const prefixes[] = { "-", "+", "~", "not " }, *const gaps[] = { "", "", " ", "\t", " \\\n" };
    const struct hone_call_kind *kind = &hone_call_kinds[hone_random_below(random, hone_call_kind_count)];
    const char *gap = PICK(random, gaps), *first = depth ? formula(random, depth - 1) : PICK(random, atoms);
    switch (depth ? hone_random_below(random, 5) : 5) {
    case 0:
        return format("(%s%s%s)", PICK(random, prefixes), gap, first);
    case 1:
        return format("(%s if %s else %s)", first, PICK(random, atoms), PICK(random, atoms));
    case 2:
        if (kind->spelling[0] < 'a' || kind->gives != 'v' || !kind->takes[0])
            return first;
        for (size_t i = 1; kind->takes[i]; i++)
            first = format("%s,%s%s", first, gap, formula(random, 1));
        return format("%s%s(%s)", kind->spelling, gap, first);
    case 5:
        return first;
    default:
        gap = format("%s%s", gap, PICK(random, infixes));
        return format("%s%s%s", first, gap, formula(random, depth - 1));
    }
}

static void assert_spelling_is_faithful(const struct hone_fused_graph *graph)
{
    const struct hone_fused_graph *again = parsed(graph->canonical);
    assert_string_equal(again->canonical, graph->canonical);
    assert_string_equal(listing(again), listing(graph));
    assert_lacks(graph->canonical, "*/");
}

static void the_spelling_gives_the_same_graph_and_itself(void **state)
{
    for (uint64_t seed = 0; seed < 500; seed++, release_kept(state)) {
        uint64_t random = seed;
        const char *first = formula(&random, 3), *second = formula(&random, 2);
        assert_spelling_is_faithful(parsed(format("%st=%s\r\ny=t*%s", seed % 2 ? "out " : "", first, second)));
    }
}

/* Good expressions with a few bytes changed get much further than noise does. */
static void garbage_is_refused_or_has_a_spelling(void **state)
{
    static const char likely[] = "()=,;*/-.e1x \n#\\";
    size_t accepted = 0, refused = 0;
    for (uint64_t seed = 0; seed < 4000; seed++, release_kept(state)) {
        uint64_t random = seed;
        struct hone_error err;
        char *text = format("y = %s", formula(&random, 3));
        for (uint64_t changes = seed % 100 ? 1 + seed % 3 : 200; changes > 0; changes--) {
            size_t at = hone_random_below(&random, strlen(text));
            text[at] = (char)(seed % 2 ? likely[hone_random_below(&random, sizeof likely - 1)]
                                       : 1 + (int)hone_random_below(&random, 255));
        }
        const struct hone_fused_graph *graph = kept(hone_fused_parse(text, NULL, &err));
        *(graph ? &accepted : &refused) += 1;
        if (graph)
            assert_spelling_is_faithful(graph);
        else
            assert_contains(err.message, "column ");
    }
    assert_true(accepted > 100 && refused > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(operators_bind_as_in_python, release_kept),
        cmocka_unit_test_teardown(text_as_people_type_it_has_one_spelling, release_kept),
        cmocka_unit_test_teardown(the_graph_knows_its_tensors_and_passes, release_kept),
        cmocka_unit_test_teardown(mistakes_are_refused_with_their_position, release_kept),
        cmocka_unit_test_teardown(an_output_must_hold_its_value, release_kept),
        cmocka_unit_test_teardown(each_limit_is_reached_and_then_refused, release_kept),
        cmocka_unit_test_teardown(the_spelling_gives_the_same_graph_and_itself, release_kept),
        cmocka_unit_test_teardown(garbage_is_refused_or_has_a_spelling, release_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
