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

#define fused_floor floor
#define fused_ceil ceil
#define fused_trunc trunc
#define fused_round rint
#define fused_exp exp
#define fused_tanh tanh

/* The casts give the value that a store and a load would. */
INLINE vreg fused_whole(vreg x, float low, float high)
{
    return x == x ? fused_round(fused_clamp(x, (vreg)low, (vreg)high)) : (vreg)0.0f;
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
