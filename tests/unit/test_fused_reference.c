/* The fused reference against plain C: its ranges must hold what that gives, and little else. */
#include "tests/support/fused_host.h"

#include <float.h>
#include <math.h>

static float rounded_to_bits(float x, int bits, int least_exponent)
{
    int exponent = x == 0 || !isfinite(x) ? 0 : ilogbf(x);
    float step = ldexpf(1, (exponent > least_exponent ? exponent : least_exponent) - (bits - 1));
    return rintf(x / step) * step;
}

static float to_half(float x)
{
    return fabsf(x) >= 65520 ? copysignf(INFINITY, x) : rounded_to_bits(x, 11, -14);
}

static float saturated(float x, float low, float high)
{
    return isnan(x) ? 0 : rintf(fminf(fmaxf(x, low), high));
}

/* The name of a row of the call table, an expression that uses it, and the same in C. */
#define PLAIN_CALLS(X)                                                                                                 \
    X(add, "a + b", a + b)                                                                                             \
    X(subtract, "a - b", a - b)                                                                                        \
    X(multiply, "a * b", (a)*b)                                                                                        \
    X(divide, "a / b", a / b)                                                                                          \
    X(negate, "-a", -a)                                                                                                \
    X(maximum, "max(a, b)", isnan(a) ? a : fmaxf(a, b))                                                                \
    X(minimum, "min(a, b)", isnan(a) ? a : fminf(a, b))                                                                \
    X(abs, "abs(a)", fabsf(a))                                                                                         \
    X(floor, "floor(a)", floorf(a))                                                                                    \
    X(ceil, "ceil(a)", ceilf(a))                                                                                       \
    X(trunc, "trunc(a)", truncf(a))                                                                                    \
    X(round, "round(a)", nearbyintf(a))                                                                                \
    X(sqrt, "sqrt(a)", sqrtf(a))                                                                                       \
    X(rsqrt, "rsqrt(a)", 1 / sqrtf(a))                                                                                 \
    X(exp, "exp(a)", expf(a))                                                                                          \
    X(exp2, "exp2(a)", exp2f(a))                                                                                       \
    X(expm1, "expm1(a)", expm1f(a))                                                                                    \
    X(log, "log(a)", logf(a))                                                                                          \
    X(log2, "log2(a)", log2f(a))                                                                                       \
    X(log1p, "log1p(a)", log1pf(a))                                                                                    \
    X(tanh, "tanh(a)", tanhf(a))                                                                                       \
    X(erf, "erf(a)", erff(a))                                                                                          \
    X(sin, "sin(a)", sinf(a))                                                                                          \
    X(cos, "cos(a)", cosf(a))                                                                                          \
    X(pow, "pow(a, b)", powf(a, b))                                                                                    \
    X(less, "where(a < b, 1, 0)", a < b)                                                                               \
    X(less_equal, "where(a <= b, 1, 0)", a <= b)                                                                       \
    X(greater, "where(a > b, 1, 0)", a > b)                                                                            \
    X(greater_equal, "where(a >= b, 1, 0)", a >= b)                                                                    \
    X(equal, "where(a == b, 1, 0)", a == b)                                                                            \
    X(not_equal, "where(a != b, 1, 0)", a != b)                                                                        \
    X(both, "where(a > 0 and b > 0, 1, 0)", a > 0 && b > 0)                                                            \
    X(either, "where(a > 0 or b > 0, 1, 0)", a > 0 || b > 0)                                                           \
    X(invert, "where(not a > 0, 1, 0)", !(a > 0))                                                                      \
    X(select, "where(a > 0, b, a)", a > 0 ? b : a)                                                                     \
    X(fp16, "fp16(a)", to_half(a))                                                                                     \
    X(bf16, "bf16(a)", rounded_to_bits(a, 8, -126))                                                                    \
    X(int32, "int32(a)", saturated(a, -0x1p31F, 0x1p31F))                                                              \
    X(int8, "int8(a)", saturated(a, -128, 127))                                                                        \
    X(u8, "u8(a)", saturated(a, 0, 255))                                                                               \
    X(fp32, "fp32(a)", a)                                                                                              \
    X(floor_divide, "a // b", floorf(a / b))                                                                           \
    X(modulo, "a % b", a - b * floorf(a / b))                                                                          \
    X(square, "square(a)", (a)*a)                                                                                      \
    X(reciprocal, "reciprocal(a)", 1 / a)                                                                              \
    X(sign, "sign(a)", isnan(a) ? a : (float)((a > 0) - (a < 0)))                                                      \
    X(isnan, "where(isnan(a), 1, 0)", isnan(a) != 0)                                                                   \
    X(clamp, "clamp(a, -1, 2)", a<-1 ? -1 : a> 2 ? 2 : a)                                                              \
    X(relu, "relu(a)", a < 0 ? 0 : a)                                                                                  \
    X(leaky_relu, "leaky_relu(a, b)", a > 0 ? a : (a)*b)                                                               \
    X(sigmoid, "sigmoid(a)", 1 / (1 + expf(-a)))                                                                       \
    X(silu, "silu(a)", a / (1 + expf(-a)))                                                                             \
    X(gelu, "gelu(a)", a / (1 + expf(-1.595769F * (a + 0.044715F * a * a * a))))                                       \
    X(gelu_erf, "gelu_erf(a)", 0.5F * a * (1 + erff(a * (float)M_SQRT1_2)))                                            \
    X(softplus, "softplus(a)", a > 50 ? a : log1p(exp((double)a)))

#define PLAIN_FUNCTION(name, text, formula)                                                                            \
    static float plain_##name(float a, float b)                                                                        \
    {                                                                                                                  \
        return (float)(formula);                                                                                       \
    }
#define PLAIN_ROW(name, text, formula) { #name, text, plain_##name },
PLAIN_CALLS(PLAIN_FUNCTION)

static const struct plain_call {
    const char *name, *text;
    float (*compute)(float a, float b);
} plain_calls[] = { PLAIN_CALLS(PLAIN_ROW) };

static const float edges[] = { 0,    1,     -1,    2,    -2,    0.5F,  1.5F,     -2.5F,     127.5F, 300,
                               -300, 65519, 65520, 3e9F, -3e9F, 1e-7F, INFINITY, -INFINITY, NAN,    -90 };

static void expect(const struct host_run *run, const char *name, size_t i, size_t j, double want, double width)
{
    double low, high;
    host_ends(run, name, i, j, &low, &high);
    if (!host_accepts(run, name, i, j, want) || (isfinite(width) && isfinite(want) && !(high - low <= width)))
        give_up("%s: %s[%zu][%zu] of %zu x %zu is %.9g to %.9g, want %.9g within %g", run->graph.text, name, i, j,
                run->rows, run->cols, low, high, want, width);
}

/* The rows begin with every pair of edges, and go on at random. */
static void check_call(const struct plain_call *call)
{
    const size_t side = HONE_COUNT(edges);
    struct host_run *run = host_run_new(format("y = %s; other = a + b", call->text), "", side, 70, 3);
    for (size_t i = 0; i < side * side; i++) {
        host_set(run, "a", i / side, i % side, edges[i / side]);
        host_set(run, "b", i / side, i % side, edges[i % side]);
    }
    host_run_evaluate(run);
    for (size_t i = 0; i < run->rows; i++) {
        for (size_t j = 0; j < run->cols; j++) {
            double want = call->compute((float)host_get(run, "a", i, j), (float)host_get(run, "b", i, j));
            expect(run, "y", i, j, want, j < side ? INFINITY : 1e-5 * (fabs(want) + 1));
            if (j >= side && isnan(want))
                assert_false(host_accepts(run, "y", i, j, 0));
        }
    }
}

static void every_call_is_what_plain_c_makes_it(void **state)
{
    for (const struct hone_call_kind *kind = hone_call_kinds; kind < hone_call_kinds + hone_call_kind_count; kind++) {
        const struct plain_call *call = plain_calls;
        if ((kind->role != HONE_CALL_MAP && kind->role != HONE_CALL_DEFINED) || strcmp(kind->name, "mean") == 0)
            continue;
        while (call < plain_calls + HONE_COUNT(plain_calls) && strcmp(call->name, kind->name) != 0)
            call++;
        if (call == plain_calls + HONE_COUNT(plain_calls))
            give_up("add plain C for the call '%s'", kind->name);
        check_call(call);
    }
}

/* Lanes along a row and down a column, whole blocks and tails, and enough for several threads. */
static const size_t shapes[][2] = {
    { 1, 1 }, { 3, 256 }, { 2, 777 }, { 600, 5 }, { 300, 1 }, { 70, 2000 }, { 1, 40000 }
};

static double sum_width(size_t cols)
{
    return (100 + 2.0 * (double)cols) * FLT_EPSILON;
}

static void check_named(size_t rows, size_t cols, const char *tensors)
{
    struct host_run *softmax = host_run_new(hone_fused_find_named("softmax")->expr, tensors, rows, cols, 20);
    struct host_run *rmsnorm = host_run_new(hone_fused_find_named("rmsnorm")->expr, tensors, rows, cols, 0.01);
    struct host_run *swiglu = host_run_new(hone_fused_find_named("swiglu")->expr, tensors, rows, cols, 5);
    host_run_evaluate(softmax);
    host_run_evaluate(rmsnorm);
    host_run_evaluate(swiglu);
    for (size_t i = 0; i < rows; i++) {
        double total = 0, squares = 0;
        for (size_t j = 0; j < cols; j++) {
            total += exp(host_get(softmax, "x", i, j));
            squares += pow(host_get(rmsnorm, "x", i, j), 2);
        }
        for (size_t j = 0; j < cols; j++) {
            double share = exp(host_get(softmax, "x", i, j)) / total, gate = host_get(swiglu, "gate", i, j);
            double normed =
                host_get(rmsnorm, "x", i, j) / sqrt(squares / (double)cols + 1e-6) * host_get(rmsnorm, "gamma", 0, j);
            double gated = gate * 0.5 * (1 + tanh(gate / 2)) * host_get(swiglu, "up", i, j);
            expect(softmax, "y", i, j, share, share * sum_width(cols));
            expect(rmsnorm, "y", i, j, normed, fabs(normed) * sum_width(cols));
            expect(swiglu, "y", i, j, gated, fabs(gated) * 20 * FLT_EPSILON);
        }
    }
}

static void softmax_rmsnorm_and_swiglu_are_their_definitions(void **state)
{
    for (size_t s = 0; s < HONE_COUNT(shapes); s++)
        check_named(shapes[s][0], shapes[s][1], "gamma=fp32:row_vector");
    check_named(290, 45, "x=fp16:column gate=bf16:column gamma=bf16:row_vector y=fp32:column");
}

static void check_broadcasts(size_t rows, size_t cols, const char *layout)
{
    struct host_run *run = host_run_new(
        "y = where(x > 0, x * scale, 0) + bias - shift; top = max(x) - min(x) + shift; average = mean(x);"
        "twice = 2 * bias; size = scale + rows * cols; byte = x * 10",
        format("x=bf16:%s y=fp16:%s scale=fp32:scalar bias=int8:row_vector shift=int32:column_vector byte=u8 "
               "top=fp32:column_vector average=fp32:column_vector twice=int32:row_vector size=fp32:scalar",
               layout, layout),
        rows, cols, 40);
    host_run_evaluate(run);
    double scale = host_get(run, "scale", 0, 0), size = scale + (double)(rows * cols);
    expect(run, "size", 0, 0, size, fabs(size) * 1e-6);
    for (size_t i = 0; i < rows; i++) {
        double shift = host_get(run, "shift", i, 0), top = -INFINITY, bottom = INFINITY, total = 0;
        for (size_t j = 0; j < cols; j++) {
            double x = host_get(run, "x", i, j), bias = host_get(run, "bias", 0, j);
            double y = (x > 0 ? x * scale : 0) + bias - shift;
            expect(run, "y", i, j, y, fabs(y) / 1024 + 1e-4);
            expect(run, "twice", 0, j, 2 * bias, 0);
            expect(run, "byte", i, j, saturated((float)(x * 10), 0, 255), 0);
            top = fmax(top, x);
            bottom = fmin(bottom, x);
            total += x;
        }
        expect(run, "top", i, 0, top - bottom + shift, 1e-4);
        expect(run, "average", i, 0, total / (double)cols, 20 * sum_width(cols));
    }
}

static void broadcasts_dtypes_and_several_outputs(void **state)
{
    for (size_t s = 0; s < HONE_COUNT(shapes); s++)
        check_broadcasts(shapes[s][0], shapes[s][1], s % 2 ? "row" : "column");
    check_broadcasts(300, 40, "column");
}

/* A row without a reduction is cut into pieces. */
static void long_rows_are_whole(void **state)
{
    struct host_run *run = host_run_new("y = x - w", "x=int8 w=int8:column_vector y=int32", 3, 50001, 100);
    host_run_evaluate(run);
    for (size_t i = 0; i < run->rows * run->cols; i++)
        expect(run, "y", i % 3, i / 3, host_get(run, "x", i % 3, i / 3) - host_get(run, "w", i % 3, 0), 0);
    assert_int_equal(run->views[2].seen, run->rows * run->cols);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_call_is_what_plain_c_makes_it, release_kept),
        cmocka_unit_test_teardown(softmax_rmsnorm_and_swiglu_are_their_definitions, release_kept),
        cmocka_unit_test_teardown(broadcasts_dtypes_and_several_outputs, release_kept),
        cmocka_unit_test_teardown(long_rows_are_whole, release_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
