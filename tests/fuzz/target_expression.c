/* The three languages that one text is tried in: operations' expressions, commands' templates and fused statements. */
#include "core/command_template.h"
#include "ops/fused/graph.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const float elements[] = { 1.5F, -2, NAN, 1e30F };
static const struct hone_array array = { HONE_FP32, elements, HONE_COUNT(elements) };
static const struct hone_value slots[] = {
    { HONE_INT, .integer = 8 },      { HONE_BOOL, .integer = 1 },     { HONE_INT, .integer = 1000 },
    { HONE_FLOAT, .real = -0.5 },    { HONE_STRING, .text = "fp16" }, { HONE_INT, .integer = INT64_MIN },
    { HONE_ARRAY, .array = &array },
};

static bool same(struct hone_value a, struct hone_value b)
{
    if (a.type != b.type)
        return false;
    if (a.type != HONE_LIST)
        return a.type == HONE_ARRAY || hone_value_equal(a, b) || (a.type == HONE_FLOAT && isnan(a.real + b.real));
    bool all = a.count == b.count;
    for (uint32_t i = 0; all && i < a.count; i++)
        all = same(a.items[i], b.items[i]);
    return all;
}

/* As a macro, a number must keep its value and stay whole or not. The least integer has no literal. */
static void check_spelling(struct hone_region *region, struct hone_value value)
{
    const struct hone_expr *expr;
    struct hone_value again;
    struct hone_label room;
    struct hone_error err;
    if (value.type == HONE_FLOAT ? !isfinite(value.real) : value.type != HONE_INT || value.integer == INT64_MIN)
        return;
    const char *text = hone_value_macro(value, &room);
    fuzz_check(hone_expr_parse(region, text, (struct hone_scope){ 0 }, &expr, &err) == HONE_OK &&
                   hone_expr_eval(expr, NULL, NULL, &again, &err) == HONE_OK && same(value, again),
               "%s is read as another number", text);
}

static void check_evaluation(struct hone_region *region, const struct hone_expr *expr)
{
    struct hone_error err = { 0 };
    struct hone_value value, folded;
    bool works = fuzz_accepts(hone_expr_eval(expr, slots, region, &value, &err) == HONE_OK, &err);
    fuzz_check(hone_expr_holds(expr, slots) == (works && value.type < HONE_LIST && hone_value_truth(value)),
               "as a condition it has another truth");
    if (!works)
        return;
    fuzz_check(hone_expr_eval(hone_expr_fold(region, expr, slots), slots, region, &folded, &err) == HONE_OK &&
                   same(value, folded),
               "folding changes its value");
    check_spelling(region, value);
}

static void check_python(const char *text)
{
    struct hone_name names[] = { { "T", 0, 1, NULL },     { "F", 1, 2, NULL },     { "n", 2, 0, NULL },
                                 { "r", 3, 0, NULL },     { "dtype", 4, 0, NULL }, { "least", 5, 0, NULL },
                                 { "input", 6, 0, NULL }, { .name = "steps" } };
    struct hone_scope scope = { names, HONE_COUNT(names) - 1 };
    struct hone_region region = { 0 };
    struct hone_error err = { 0 };
    struct hone_template template;
    const struct hone_expr *expr;
    char *filled = NULL;
    fuzz_check(hone_expr_parse(&region, "[T * i for i in range(3)]", scope, &names[scope.count].alias, &err) == HONE_OK,
               "%s", err.message);
    scope.count++;
    if (fuzz_accepts(hone_expr_parse(&region, text, scope, &expr, &err) == HONE_OK, &err))
        check_evaluation(&region, expr);
    if (fuzz_accepts(hone_template_parse(&region, text, scope, &template, &err) == HONE_OK, &err) &&
        fuzz_accepts(hone_template_fill(&template, slots, &filled, &err) == HONE_OK, &err))
        fuzz_check(strpbrk(text, "{}") || strcmp(filled, text) == 0, "plain text becomes '%s'", filled);
    free(filled);
    hone_region_clear(&region);
}

static struct hone_fused_graph *parse_fused(const char *text, bool is_epilogue, struct hone_error *err)
{
    return is_epilogue ? hone_epilogue_parse(text, err) : hone_fused_parse(text, NULL, err);
}

static bool same_calls(const struct hone_fused_graph *a, const struct hone_fused_graph *b)
{
    bool all = a->call_count == b->call_count;
    for (const struct hone_fused_call *x = a->calls, *y = b->calls; all && x < a->calls + a->call_count; x++, y++)
        all = x->kind == y->kind && x->output == y->output && x->constant == y->constant &&
              memcmp(x->inputs, y->inputs, x->input_count * sizeof x->inputs[0]) == 0;
    return all;
}

static void check_document(const char *text, const char *backend)
{
    struct hone_error err = { 0 };
    cJSON *document = hone_fused_document("fused", text, backend, &err);
    if (!fuzz_accepts(document, &err))
        return;
    struct hone_operation *op = hone_operation_parse(document, &err);
    fuzz_check(op, "the generated operation is refused: %s", err.message);
    hone_operation_free(op);
    cJSON_Delete(document);
}

static void check_fused(const char *text, bool is_epilogue)
{
    struct hone_error err = { 0 };
    struct hone_fused_graph *graph = parse_fused(text, is_epilogue, &err);
    if (!fuzz_accepts(graph, &err))
        return;
    struct hone_fused_graph *again = parse_fused(graph->canonical, is_epilogue, &err);
    fuzz_check(again, "its spelling '%s' is refused: %s", graph->canonical, err.message);
    fuzz_check(strcmp(graph->canonical, again->canonical) == 0, "'%s' is spelled '%s'", graph->canonical,
               again->canonical);
    fuzz_check(same_calls(graph, again), "its spelling '%s' computes something else", graph->canonical);
    /* Generating costs a hundred times as much as parsing, so only some lengths go on. */
    if (!is_epilogue && strlen(text) % 8 < 2)
        check_document(graph->canonical, strlen(text) % 2 ? "sim" : "opencl");
    free(again);
    free(graph);
}

static void run(struct fuzz_input input)
{
    check_python(input.text);
    check_fused(input.text, false);
    check_fused(input.text, true);
}

const struct fuzz_target fuzz_expression = {
    run,
    "+ - * / // % ** << >> & | ^ ~ == != < <= > >= and or not in if else for ( ) [ ] , ' { } {{ }} = ; \n # \\\n T F n "
    "r dtype least input steps i True False 'row' 'zN' 'u8' min( max( abs( ceil_div( round_up( sizeof( capacity( "
    "range( list( len( sum( int( round( floor( ceil( float( sqrt( exp( log( log2( sin( cos( tanh( out x y acc C rows "
    "cols inf pi sign( square( reciprocal( rsqrt( clamp( isnan( where( exp2( expm1( log1p( erf( pow( relu( sigmoid( "
    "silu( softplus( leaky_relu( gelu( gelu_erf( trunc( fp16( bf16( int32( u8( mean( maximum( expr cache unaligned "
    "_DTYPE _dtype _aligned VW WORK compute_units "
};
