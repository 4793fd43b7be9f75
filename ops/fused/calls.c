#include "ops/fused/calls.h"

#include "core/dtype.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static double rounded(enum hone_dtype dtype, double value)
{
    union {
        double any;
        unsigned char bytes[sizeof(double)];
    } element;
    hone_dtype_store(dtype, element.bytes, 0, 1, &value);
    hone_dtype_load(dtype, element.bytes, 0, 1, &value);
    return value;
}

/* A row is all there is to a call:
 *   MAP(name, spelling, takes, gives, OpenCL C, host C in a b c, ulps, cost)
 *   REDUCE(name, spelling, identity, OpenCL C, host C, ulps)
 *   DEFINE(name, spelling, takes, expression in a b c)
 *   PLAIN(name, spelling, role, takes, gives)
 * OpenCL functions whose names begin with fused_ are in maths.cl. */
// clang-format off
#define CALLS(MAP, REDUCE, DEFINE, PLAIN)                                                                              \
    PLAIN(load,      "",     LOAD,      "M", 'v')                                                                      \
    PLAIN(broadcast, "",     BROADCAST, "M", 'v')                                                                      \
    PLAIN(store,     "",     STORE,     "v", 'M')                                                                      \
    PLAIN(constant,  "",     CONSTANT,  "",  'v')                                                                      \
    PLAIN(rows,      "rows", CONSTANT,  "",  'v')                                                                      \
    PLAIN(cols,      "cols", CONSTANT,  "",  'v')                                                                      \
                                                                                                                       \
    MAP(add,      "+",     "vv", 'v', "$a + $b",           a + b,         0.5, SIMPLE)                                 \
    MAP(subtract, "-",     "vv", 'v', "$a - $b",           a - b,         0.5, SIMPLE)                                 \
    MAP(multiply, "*",     "vv", 'v', "$a * $b",           (a) * b,       0.5, SIMPLE)                                 \
    MAP(divide,   "/",     "vv", 'v', "$a / $b",           a / b,         2.5, DIVIDE)                                 \
    MAP(negate,   "-",     "v",  'v', "-$a",               -a,            0,   SIMPLE)                                 \
    MAP(maximum,  "max",   "vv", 'v', "$b > $a ? $b : $a", b > a ? b : a, 0,   SIMPLE)                                 \
    MAP(minimum,  "min",   "vv", 'v', "$b < $a ? $b : $a", b < a ? b : a, 0,   SIMPLE)                                 \
    MAP(abs,      "abs",   "v",  'v', "fused_abs($a)",     fabs(a),       0,   SIMPLE)                                 \
    MAP(floor,    "floor", "v",  'v', "floor($a)",         floor(a),      0,   CAST)                                   \
    MAP(ceil,     "ceil",  "v",  'v', "ceil($a)",          ceil(a),       0,   CAST)                                   \
    MAP(trunc,    "trunc", "v",  'v', "trunc($a)",         trunc(a),      0,   CAST)                                   \
    MAP(round,    "round", "v",  'v', "rint($a)",          rint(a),       0,   CAST)                                   \
                                                                                                                       \
    MAP(sqrt,  "sqrt",  "v",  'v', "sqrt($a)",       sqrt(a),     3,  DIVIDE)                                          \
    MAP(rsqrt, "rsqrt", "v",  'v', "rsqrt($a)",      1 / sqrt(a), 2,  DIVIDE)                                          \
    MAP(exp,   "exp",   "v",  'v', "fused_exp($a)",  exp(a),      3,  TRANSCENDENTAL)                                  \
    MAP(exp2,  "exp2",  "v",  'v', "exp2($a)",       exp2(a),     3,  TRANSCENDENTAL)                                  \
    MAP(expm1, "expm1", "v",  'v', "expm1($a)",      expm1(a),    3,  TRANSCENDENTAL)                                  \
    MAP(log,   "log",   "v",  'v', "fused_log($a)",  log(a),      3,  TRANSCENDENTAL)                                  \
    MAP(log2,  "log2",  "v",  'v', "log2($a)",       log2(a),     3,  TRANSCENDENTAL)                                  \
    MAP(log1p, "log1p", "v",  'v', "log1p($a)",      log1p(a),    2,  TRANSCENDENTAL)                                  \
    MAP(tanh,  "tanh",  "v",  'v', "fused_tanh($a)", tanh(a),     5,  TRANSCENDENTAL)                                  \
    MAP(erf,   "erf",   "v",  'v', "fused_erf($a)",  erf(a),      16, TRANSCENDENTAL)                                  \
    MAP(sin,   "sin",   "v",  'v', "fused_sin($a)",  sin(a),      4,  TRANSCENDENTAL)                                  \
    MAP(cos,   "cos",   "v",  'v', "fused_cos($a)",  cos(a),      4,  TRANSCENDENTAL)                                  \
    MAP(pow,   "pow",   "vv", 'v', "pow($a, $b)",    pow(a, b),   16, TRANSCENDENTAL)                                  \
                                                                                                                       \
    MAP(less,          "<",     "vv",  'm', "$a < $b",      a < b,            0, SIMPLE)                               \
    MAP(less_equal,    "<=",    "vv",  'm', "$a <= $b",     a <= b,           0, SIMPLE)                               \
    MAP(greater,       ">",     "vv",  'm', "$a > $b",      a > b,            0, SIMPLE)                               \
    MAP(greater_equal, ">=",    "vv",  'm', "$a >= $b",     a >= b,           0, SIMPLE)                               \
    MAP(equal,         "==",    "vv",  'm', "$a == $b",     a == b,           0, SIMPLE)                               \
    MAP(not_equal,     "!=",    "vv",  'm', "$a != $b",     a != b,           0, SIMPLE)                               \
    MAP(both,          "and",   "mm",  'm', "$a & $b",      a != 0 && b != 0, 0, SIMPLE)                               \
    MAP(either,        "or",    "mm",  'm', "$a | $b",      a != 0 || b != 0, 0, SIMPLE)                               \
    MAP(invert,        "not",   "m",   'm', "!$a",          a == 0,           0, SIMPLE)                               \
    MAP(select,        "where", "mvv", 'v', "$a ? $b : $c", a != 0 ? b : c,   0, SIMPLE)                               \
                                                                                                                       \
    MAP(fp16,  "fp16",  "v", 'v', "fused_fp16($a)",                    rounded(HONE_FP16, a),  0,   CAST)              \
    MAP(bf16,  "bf16",  "v", 'v', "fused_bf16($a)",                    rounded(HONE_BF16, a),  0,   CAST)              \
    MAP(int32, "int32", "v", 'v', "fused_whole($a, -0x1p31f, 0x1p31f)", rounded(HONE_INT32, a), 0.5, CAST)             \
    MAP(int8,  "int8",  "v", 'v', "fused_whole($a, -128.0f, 127.0f)",  rounded(HONE_INT8, a),  0,   CAST)              \
    MAP(u8,    "u8",    "v", 'v', "fused_whole($a, 0.0f, 255.0f)",     rounded(HONE_U8, a),    0,   CAST)              \
                                                                                                                       \
    REDUCE(row_sum, "sum", 0,         "$a + $b",           a + b,         0.5)                                         \
    REDUCE(row_max, "max", -INFINITY, "$b > $a ? $b : $a", b > a ? b : a, 0)                                           \
    REDUCE(row_min, "min", INFINITY,  "$b < $a ? $b : $a", b < a ? b : a, 0)                                           \
                                                                                                                       \
    DEFINE(mean,         "mean",       "v",   "sum(a) / cols")                                                         \
    DEFINE(fp32,         "fp32",       "v",   "a")                                                                     \
    DEFINE(floor_divide, "//",         "vv",  "floor(a / b)")                                                          \
    DEFINE(modulo,       "%",          "vv",  "a - b * (a // b)")                                                      \
    DEFINE(square,       "square",     "v",   "a * a")                                                                 \
    DEFINE(reciprocal,   "reciprocal", "v",   "1 / a")                                                                 \
    DEFINE(sign,         "sign",       "v",   "where(a > 0, 1, where(a < 0, -1, a))")                                  \
    DEFINE(isnan,        "isnan",      "v",   "a != a")                                                                \
    DEFINE(clamp,        "clamp",      "vvv", "min(max(a, b), c)")                                                     \
    DEFINE(relu,         "relu",       "v",   "max(a, 0)")                                                             \
    DEFINE(leaky_relu,   "leaky_relu", "vv",  "where(a > 0, a, a * b)")                                                \
    DEFINE(sigmoid,      "sigmoid",    "v",   "1 / (1 + exp(-a))")                                                     \
    DEFINE(silu,         "silu",       "v",   "a / (1 + exp(-a))")                                                     \
    DEFINE(gelu,         "gelu",       "v",   "a / (1 + exp(-1.595769 * (a + 0.044715 * a * a * a)))")                 \
    DEFINE(gelu_erf,     "gelu_erf",   "v",   "0.5 * a * (1 + erf(0.70710678 * a))")                                   \
    DEFINE(softplus,     "softplus",   "v",   "max(a, 0) + log1p(exp(-abs(a)))")
// clang-format on

#define HOST_FUNCTION(name, input_count, formula)                                                                      \
    static void host_##name(size_t count, const double *const *in, double *out)                                        \
    {                                                                                                                  \
        for (size_t i = 0; i < count; i++) {                                                                           \
            __attribute__((unused)) double a = in[0][i], b = in[(input_count) > 1][i], c = in[(input_count)-1][i];     \
            out[i] = (formula);                                                                                        \
        }                                                                                                              \
    }
#define MAP_HOST(name, spelling, takes, gives, opencl, formula, ...) HOST_FUNCTION(name, sizeof(takes) - 1, formula)
#define REDUCE_HOST(name, spelling, identity, opencl, formula, ...) HOST_FUNCTION(name, 2, formula)
#define NO_HOST(...)
CALLS(MAP_HOST, REDUCE_HOST, NO_HOST, NO_HOST)

#define MAP_ROW(name, spelling, takes, gives, text, formula, error, class)                                             \
    { #name, spelling, HONE_CALL_MAP, takes, gives, HONE_COST_##class, text, host_##name, .ulps = (error) },
#define REDUCE_ROW(name, spelling, identity, text, formula, error)                                                     \
    { #name, spelling, HONE_CALL_REDUCE, "v", 'v', HONE_COST_REDUCE, text, host_##name, identity, .ulps = (error) },
#define DEFINE_ROW(name, spelling, takes, text)                                                                        \
    { #name, spelling, HONE_CALL_DEFINED, takes, 'v', .definition = (text) },
#define PLAIN_ROW(name, spelling, role, takes, gives)                                                                  \
    { #name, spelling, HONE_CALL_##role, takes, gives, .cost = HONE_COST_MOVE },

const struct hone_call_kind hone_call_kinds[] = { CALLS(MAP_ROW, REDUCE_ROW, DEFINE_ROW, PLAIN_ROW) };
const size_t hone_call_kind_count = HONE_COUNT(hone_call_kinds);

const struct hone_call_kind *hone_call_named(const char *name)
{
    const struct hone_call_kind *kind = hone_call_kinds;
    for (; strcmp(kind->name, name) != 0; kind++)
        assert(kind + 1 < hone_call_kinds + hone_call_kind_count);
    return kind;
}

const struct hone_call_kind *hone_call_spelled(const char *spelling, size_t input_count)
{
    for (const struct hone_call_kind *kind = hone_call_kinds; kind < hone_call_kinds + hone_call_kind_count; kind++)
        if (strlen(kind->takes) == input_count && strcasecmp(kind->spelling, spelling) == 0)
            return kind;
    return NULL;
}
