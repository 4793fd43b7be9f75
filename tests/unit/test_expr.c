/* Expressions mean what they mean in Python. */
#include "core/expr.h"
#include "core/random.h"
#include "tests/support/test.h"

#include <inttypes.h>

#define expr_test(function) cmocka_unit_test_teardown(function, clean_up)

static struct hone_region region;
static struct hone_error err;

/* `width` is a size; BX and BY are parameters. */
static const struct hone_name names[] = { { "width", 0, 0, NULL }, { "BX", 1, 1, NULL }, { "BY", 2, 2, NULL } };
static const struct hone_scope scope = { names, HONE_COUNT(names) };
static const struct hone_value slots[] = { { .integer = 100 }, { .integer = 8 }, { .integer = 3 } };

struct example {
    const char *text, *expected;
};

static int clean_up(void **state)
{
    hone_region_clear(&region);
    return release_kept(state);
}

static const struct hone_expr *parsed(const char *text, struct hone_scope known)
{
    const struct hone_expr *expr;
    if (hone_expr_parse(&region, text, known, &expr, &err) != HONE_OK)
        give_up("%s", err.message);
    return expr;
}

static const char *repr(struct hone_value value)
{
    struct hone_label room;
    const char *items = "";
    if (value.type == HONE_BOOL)
        return value.integer ? "True" : "False";
    if (value.type != HONE_LIST)
        return format(value.type == HONE_STRING ? "'%s'" : "%s", hone_value_macro(value, &room));
    for (uint32_t i = 0; i < value.count; i++)
        items = format("%s%s%s", items, i ? ", " : "", repr(value.items[i]));
    return format("[%s]", items);
}

/* The value as Python prints it, or the error. */
static const char *value_of(const struct hone_expr *expr, const struct hone_value *values)
{
    struct hone_value value;
    return hone_expr_eval(expr, values, &region, &value, &err) == HONE_OK ? repr(value) : format("%s", err.message);
}

static const char *outcome(const char *text)
{
    const struct hone_expr *expr;
    return hone_expr_parse(&region, text, scope, &expr, &err) == HONE_OK ? value_of(expr, slots) : err.message;
}

static const char *repeated(const char *piece, size_t times)
{
    size_t length = strlen(piece);
    char *text = kept_memory(length * times + 1);
    for (size_t i = 0; i < length * times; i++)
        text[i] = piece[i % length];
    return text;
}

static void values_are_pythons(void **state)
{
    static const struct example examples[] = {
        { "7 / 2", "3.5" },
        { "8 / 2", "4.0" },
        { "-7 // 2", "-4" },
        { "7 // -2", "-4" },
        { "-7 % 3", "2" },
        { "7 % -3", "-2" },
        { "-7.5 // 2", "-4.0" },
        { "-7.5 % 2", "0.5" },
        { "1 // 0.1", "9.0" },
        { "(-2 ** 62 * 2) % -1", "0" },
        { "2 ** 62", "4611686018427387904" },
        { "(-2) ** 63", "-9223372036854775808" },
        { "2 ** -1", "0.5" },
        { "0 ** 0", "1" },
        { "True + True", "2" },
        { "0x10 + 1e2 + .5", "116.5" },
        { "[-1 << 63, 0 << 99, -5 >> 1, -5 >> 99, ~5]", "[-9223372036854775808, 0, -3, -1, -6]" },
        /* Precedence */
        { "-2 ** 2", "-4" },
        { "2 ** 3 ** 2", "512" },
        { "2 ** -1 * 4", "2.0" },
        { "10 - 4 - 3 + 2 * 7 % 4", "5" },
        { "100 // 7 // 2", "7" },
        { "1 << 2 + 1", "8" },
        { "1 | 6 ^ 3 & 5", "7" },
        { "6 & 3 == 2", "True" },
        { "not 1 == 2", "True" },
        { "not 0 and 0", "0" },
        { "1 or 0 and 0", "1" },
        { "1 if 0 else 2 if 0 else 3", "3" },
        { "1 + 1 if 0 or 1 else 5", "2" },
        /* Chains, and what is never evaluated */
        { "3 > 2 > 1", "True" },
        { "(3 > 2) > 1", "False" },
        { "32 <= BX * BY * 2 <= 48 != 49", "True" },
        { "1 < 0 < 1 // 0", "False" },
        { "0 and 1 // 0", "0" },
        { "'' or 'b'", "'b'" },
        { "1 // 0 if False else width", "100" },
        { "1 == 1.0 == True != 'a' < 'b'", "True" },
        /* Lists */
        { "list(range(3))", "[0, 1, 2]" },
        { "list(range(2, 11, 4))", "[2, 6, 10]" },
        { "list(range(5, -1, -2))", "[5, 3, 1]" },
        { "list(range(3, 3)) + list(range(0, 5, -1))", "[]" },
        { "[1] + [2 ** i for i in range(1, 4)]", "[1, 2, 4, 8]" },
        { "[i for i in range(1, 13) if width % i == 0]", "[1, 2, 4, 5, 10]" },
        { "[i if i % 2 else -i for i in [1, 2]]", "[1, -2]" },
        { "[sum([j * i for j in range(i)]) for i in range(4)]", "[0, 0, 2, 9]" },
        { "[BX for BX in range(BX, 10)] + [BX]", "[8, 9, 8]" },
        { "['for', 'a,b'][-1]", "'a,b'" },
        { "BX in (4, 8) and BY not in [1, 2,]", "True" },
        /* Functions */
        { "[min(3, 1, 2), max([1, 5.5]), abs(-3), len(range(7))]", "[1, 5.5, 3, 7]" },
        { "[int(-2.7), round(2.5), round(3.5), floor(-0.5), ceil(1.2)]", "[-2, 2, 4, -1, 2]" },
        { "[sqrt(16), log2(8), float(2)]", "[4.0, 3.0, 2.0]" },
        { "[ceil_div(width, BX), round_up(width, BX)]", "[13, 104]" },
    };
    for (size_t i = 0; i < HONE_COUNT(examples); i++)
        if (strcmp(outcome(examples[i].text), examples[i].expected) != 0)
            give_up("%s gave %s, not %s", examples[i].text, outcome(examples[i].text), examples[i].expected);
}

static void mistakes_are_located_and_explained(void **state)
{
    static const struct example mistakes[] = {
        { "BX * widht", "column 6 of \"BX * widht\": unknown name 'widht'; did you mean 'width'?" },
        { "1 + ceildiv(4, 2)",
          "column 5 of \"1 + ceildiv(4, 2)\": unknown function 'ceildiv'; did you mean 'ceil_div'?" },
        { "BX = 4", "column 4 of \"BX = 4\": write '==' to compare" },
        { "BX && BY", "write 'and', 'or' and 'not'" },
        { "(1 + 2", "column 7 of \"(1 + 2\": expected ')'" },
        { "", "expected a value" },
        { "1 2", "expected an operator or the end" },
        { "1 if BX", "expected 'else'" },
        { "4x", "malformed number" },
        { "'open", "never closed" },
        { "abs(1, 2)", "abs() cannot take 2 arguments" },
        { "[i for i in range(i)]", "unknown name 'i'" },
        { "__import__('os')", "unknown function" },
        { "1 // (BX - 8)", "division by zero" },
        { "1.5 % 0", "division by zero" },
        { "range(1, 5, 0)", "step of range() is zero" },
        { "range(width / 2)", "range() needs integers" },
        { "'a' + 1", "wrong types" },
        { "[1, 2][2]", "out of range" },
        { "[[1]]", "a list cannot hold a list" },
        { "sqrt(-1)", "not defined there" },
        { "1e999", "too large" },
    };
    for (size_t i = 0; i < HONE_COUNT(mistakes); i++)
        assert_contains(outcome(mistakes[i].text), mistakes[i].expected);
}

static void overflow_is_an_error(void **state)
{
    static const char *const texts[] = {
        "9223372036854775808", "9223372036854775807 + 1", "2 ** 63",     "1 << 63",         "3 ** 10 ** 18",
        "2 ** 32 * 2 ** 32",   "(-2) ** 63 // -1",        "-(-2) ** 63", "abs((-2) ** 63)", "int(1e19)"
    };
    for (size_t i = 0; i < HONE_COUNT(texts); i++)
        assert_contains(outcome(texts[i]), "does not fit in 64 bits");
}

static void size_and_work_are_limited(void **state)
{
    assert_string_equal(outcome(format("%s1%s", repeated("(", 150), repeated(")", 150))), "1");
    assert_contains(outcome(repeated("(", 10000)), "nests too deeply");
    assert_contains(outcome(repeated("-", 10000)), "nests too deeply");
    assert_contains(outcome(format("%s1", repeated("1+", 10000))), "too large");
    assert_contains(outcome(repeated(" ", (1 << 20) + 1)), "limit of 1 MiB");
    assert_contains(outcome("range(10 ** 18)"), "longer than the limit");
    assert_contains(outcome("[len(range(10 ** 6)) for i in range(10 ** 6)]"), "too many steps");
}

static void aliases_keep_their_own_loop_variables(void **state)
{
    struct hone_name alias = { .name = "total", .alias = parsed("sum([i for i in range(BY + 1)])", scope) };
    const struct hone_expr *expr = parsed("[total + i for i in [10, 20]]", (struct hone_scope){ &alias, 1 });
    assert_string_equal(value_of(expr, slots), "[16, 26]");
    assert_int_equal(hone_expr_params(expr), 2);
}

static void results_have_the_type_asked_for(void **state)
{
    int64_t integer;
    assert_int_equal(hone_expr_integer(parsed("width / 4", scope), slots, &integer, &err), HONE_OK);
    assert_int_equal(integer, 25);
    assert_int_equal(hone_expr_integer(parsed("width / 8", scope), slots, &integer, &err), HONE_INVALID);
    assert_contains(err.message, "gives 12.5 where an integer is needed");
    assert_false(hone_expr_holds(parsed("width % 0 == 0", scope), slots));
    assert_false(hone_expr_holds(parsed("[1]", scope), slots));
}

static void a_folded_list_keeps_its_cost(void **state)
{
    int64_t work = 0;
    hone_expr_test(hone_expr_fold(&region, parsed("BX in range(5000)", scope), slots), slots, &work);
    assert_true(work < -5000);
}

static void a_loop_costs_its_terms_for_each_item(void **state)
{
    int64_t work = 0;
    hone_expr_test(parsed("sum([i + BX + BY for i in range(1000)]) > 0", scope), slots, &work);
    assert_true(work < -1000 * (5 + 2));
}

static void quotient_and_remainder_agree(void **state)
{
    const struct hone_expr *law = parsed("BX // BY * BY + BX % BY == BX and (0 <= BX % BY < BY or BY < BX % BY <= 0)"
                                         " and float(BX) // BY == BX // BY and float(BX) % BY == BX % BY",
                                         scope);
    uint64_t random = 1;
    for (int i = 0; i < 5000; i++) {
        int64_t a = (int64_t)hone_random_below(&random, 2001) - 1000, b = (int64_t)hone_random_below(&random, 41) - 20;
        if (hone_expr_holds(law, (struct hone_value[]){ hone_int(0), hone_int(a), hone_int(b) }) != (b != 0))
            give_up("it fails for %" PRId64 " and %" PRId64, a, b);
    }
}

static const char *random_expression(uint64_t *random, int depth)
{
    static const char *const leaves[] = { "width", "BX", "BY", "0", "2", "-3", "0.5", "True" };
    static const char *const operators[] = { "+", "-", "*", "/", "//", "%", "**", "<", "==", "and", "or", "<<", "&" };
    if (depth == 0)
        return leaves[hone_random_below(random, HONE_COUNT(leaves))];
    const char *a = random_expression(random, depth - 1), *b = random_expression(random, depth - 1);
    switch (hone_random_below(random, 8)) {
    case 0:
        return format("sum([%s for BY in [1, %s]])", a, b);
    case 1:
        return format("(%s if %s else width)", a, b);
    default:
        return format("(%s %s %s)", a, operators[hone_random_below(random, HONE_COUNT(operators))], b);
    }
}

static void folding_changes_no_result(void **state)
{
    uint64_t random = 2;
    for (int i = 0; i < 2000; i++) {
        const struct hone_expr *expr = parsed(random_expression(&random, 3), scope);
        const struct hone_value other[] = { slots[0], hone_int(i % 5), hone_int(i % 7) };
        assert_string_equal(value_of(hone_expr_fold(&region, expr, slots), other), value_of(expr, other));
    }
}

static void damaged_text_never_crashes(void **state)
{
    static const char noise[] = "()[],'.x0 =<*";
    uint64_t random = 3;
    for (int i = 0; i < 3000; i++) {
        char *text = format("%s", random_expression(&random, 3));
        size_t at = hone_random_below(&random, strlen(text));
        text[at] = noise[hone_random_below(&random, sizeof noise)];
        assert_true(outcome(text)[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        expr_test(values_are_pythons),
        expr_test(mistakes_are_located_and_explained),
        expr_test(overflow_is_an_error),
        expr_test(size_and_work_are_limited),
        expr_test(aliases_keep_their_own_loop_variables),
        expr_test(results_have_the_type_asked_for),
        expr_test(a_folded_list_keeps_its_cost),
        expr_test(a_loop_costs_its_terms_for_each_item),
        expr_test(quotient_and_remainder_agree),
        expr_test(folding_changes_no_result),
        expr_test(damaged_text_never_crashes),
    };
    return cmocka_run_group_tests_name("expr", tests, NULL, NULL);
}
