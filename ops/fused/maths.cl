/* maths.cl: the registers of generated code, and the functions on them that OpenCL lacks or that a CPU's driver makes
 * slow. It follows elements.cl and the definition of VW, the number of lanes. */

typedef VECTOR(float, VW) vreg;
typedef VECTOR(int, VW) mreg;

#define BITS_OF(x) BITS_AS(int, VW, x)
#define FROM_BITS(x) BITS_AS(float, VW, x)
#define SIGN_BIT (-0x7fffffff - 1)

INLINE vreg fused_abs(vreg x)
{
    return FROM_BITS(BITS_OF(x) & ~SIGN_BIT);
}

/* A NaN stays one. */
INLINE vreg fused_clamp(vreg x, vreg low, vreg high)
{
    x = low > x ? low : x;
    return high < x ? high : x;
}

#if CLANG_CPU

/* The coefficients, highest first, interpolate at the Chebyshev nodes of the range that each use states. */
#define POLYNOMIAL(result, x, coefficients)                                                                            \
    vreg result = coefficients[0];                                                                                     \
    UNROLL for (int i = 1; i < (int)(sizeof coefficients / sizeof(float)); i++)                                        \
        result = result * (x) + coefficients[i]

/* A whole number up to 2^8 times the first part is exact. */
#define LN2_HIGH 0x1.62e4p-1f
#define LN2_LOW 0x1.7f7d1cp-20f

INLINE vreg with_sign_of(vreg size, vreg x)
{
    return FROM_BITS(BITS_OF(size) | (BITS_OF(x) & SIGN_BIT));
}

/* 2^n e^r, where |r| <= ln(2) / 2. */
INLINE vreg fused_exp(vreg x)
{
    const float terms[] = {0.00139262679f, 0.00836324692f, 0.0416665524f, 0.166665763f, 0.5f};
    const float rounder = 0x1.8p23f; /* A sum with it has the nearest whole number in its lowest bits. */
    x = fused_clamp(x, (vreg)-104.0f, (vreg)89.0f);
    const vreg shifted = x * M_LOG2E_F + rounder, n = shifted - rounder;
    vreg r = x - n * LN2_HIGH;
    r = r - n * LN2_LOW;
    POLYNOMIAL(p, r, terms);
    p = p * r + 1.0f;
    p = p * r + 1.0f;
#if VW == 16 && defined(__AVX512F__)
    return __builtin_ia32_scalefps512_mask(p, n, p, -1, 4);
#else /* In two factors, since 2^n itself may be no normal float. */
    const mreg whole = BITS_OF(shifted) - as_int(rounder), first = whole >> 1;
    return p * FROM_BITS((first + 127) << 23) * FROM_BITS((whole - first + 127) << 23);
#endif
}

/* n ln(2) + ln(1 + f), where 1 + f lies between the square roots of 1/2 and 2. */
INLINE vreg fused_log(vreg x)
{
    const float terms[] = {-0.0767522678f, 0.127245709f, -0.131278828f, 0.142046377f, -0.166265935f, 0.200012416f,
                           -0.250007838f, 0.333333313f, -0.49999997f};
    const mreg is_tiny = x < FLT_MIN, bits = BITS_OF(fused_abs(is_tiny ? x * 0x1p23f : x));
    const mreg whole = (bits - as_int(M_SQRT1_2_F)) >> 23;
    const vreg f = FROM_BITS(bits - (whole << 23)) - 1.0f;
    const vreg n = CAST(float, VW, whole) - (is_tiny ? (vreg)23.0f : (vreg)0.0f);
    POLYNOMIAL(p, f, terms);
    const vreg y = n * LN2_HIGH + (f + (p * (f * f) + n * LN2_LOW));
    return x > 0.0f ? (x < INFINITY ? y : x) : x == 0.0f ? (vreg)-INFINITY : (vreg)NAN;
}

INLINE vreg fused_tanh(vreg x)
{
    const float terms[] = {-0.00626911968f, 0.0211109594f, -0.0538739488f, 0.133329153f, -0.333333313f};
    const vreg size = fused_abs(x), square = x * x;
    POLYNOMIAL(p, square, terms);
    return with_sign_of(size < 0.6f ? p * square * size + size : 1.0f - 2.0f / (fused_exp(size + size) + 1.0f), x);
}

/* From 1 to 4, where the result rounds to 1, the polynomial is the logarithm of 1 - erf. */
INLINE vreg fused_erf(vreg x)
{
    const float near[] = {-0.000564805989f, 0.00492176181f, -0.0267150551f, 0.112803169f, -0.376123428f, 0.128379121f};
    const float far[] = {-1.32723617e-05f, 0.000224030489f, -0.00180944882f, 0.0097325379f, -0.0413113348f,
                         -0.843204141f, -2.63895345f, -1.8496058f};
    const vreg size = fused_clamp(fused_abs(x), (vreg)0.0f, (vreg)4.0f);
    POLYNOMIAL(p, size * size, near);
    POLYNOMIAL(q, size - 1.0f, far);
    return with_sign_of(size < 1.0f ? p * size + size : 1.0f - fused_exp(q), x);
}

#else
#define fused_exp exp
#define fused_log log
#define fused_tanh tanh
#define fused_erf erf
#endif

#if CLANG_CPU && VW > 1 /* PoCL gets a small angle wrong when another lane holds a large one. */
#define DEFINE_APART(function)                                                                                         \
    INLINE vreg fused_##function(vreg x)                                                                               \
    {                                                                                                                  \
        const mreg is_large = fused_abs(x) > 100.0f;                                                                   \
        const vreg of_small = function(is_large ? (vreg)0.0f : x);                                                     \
        return any(is_large) ? (is_large ? function(x) : of_small) : of_small;                                         \
    }
DEFINE_APART(sin)
DEFINE_APART(cos)
#else
#define fused_sin sin
#define fused_cos cos
#endif

/* The casts give the value that a store and a load would. */
INLINE vreg fused_whole(vreg x, float low, float high)
{
    return x == x ? rint(fused_clamp(x, (vreg)low, (vreg)high)) : (vreg)0.0f;
}

INLINE vreg fused_bf16(vreg x)
{
    return FROM_BITS(BF16_BITS(BITS_AS(uint, VW, x)) << 16);
}

INLINE vreg fused_fp16(vreg x)
{
    VECTOR(ushort, VW) bits;
    VECTOR(vstore_half, VW)(x, 0, (half *)&bits);
    return VECTOR(vload_half, VW)(0, (const half *)&bits);
}
