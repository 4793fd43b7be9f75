/* finish.cl: from a complete sum of products to the element of C: alpha, beta, the epilogue and the output's dtype. */

#if WHOLE_INPUTS && !HAS_EPILOGUE
#define RESULT int
#else
#define RESULT float
#endif

/* The distances between the rows, and between the columns, of an epilogue's input in each layout. */
#define STEPS_row(g) (long2)((g).n, 1)
#define STEPS_column(g) (long2)(1, (g).m)
#define STEPS_scalar(g) (long2)(0, 0)
#define STEPS_row_vector(g) (long2)(0, 1)
#define STEPS_column_vector(g) (long2)(1, 0)

union float_lanes {
    floatv all;
    float lane[VW];
};

#define READ_INPUT(name)                                                                                               \
    union float_lanes name;                                                                                            \
    {                                                                                                                  \
        const long2 steps = PASTE(STEPS_, name##_LAYOUT)(g);                                                           \
        const long step = !wide ? 0 : TRANSPOSED ? steps.x : steps.y;                                                  \
        const long at = (g.first_row + (TRANSPOSED ? j : i)) * steps.x + (TRANSPOSED ? i : j) * steps.y;               \
        if (step == 1)                                                                                                 \
            name.all = LOAD_AS(float, name##_DTYPE, VW, g.name + at);                                                  \
        else                                                                                                           \
            UNROLL for (int l = 0; l < VW; l++)                                                                        \
                name.lane[l] = LOAD_AS(float, name##_DTYPE, 1, g.name + at + l * step);                                \
    }
#define PASS_INPUT(name) , name.all

/* Finishes VW columns from (i, j) if `wide`, a constant that needs OUT_ROW, and else the first lane alone. */
INLINE void finish(const struct gemm g, long i, long j, sumv sum, const bool wide)
{
    typedef VECTOR(RESULT, VW) resultv;
    __global out_t *const to = OUT_AT(g, i, j);
    resultv x = CAST(RESULT, VW, sum);
    if (USES_ALPHA)
        x *= (RESULT)g.alpha;
    if (USES_BETA)
        x += (RESULT)g.beta * (wide ? LOAD_AS(RESULT, OUT_DTYPE, VW, to) : (resultv)LOAD_AS(RESULT, OUT_DTYPE, 1, to));
#if HAS_EPILOGUE
    EPILOGUE_INPUTS(READ_INPUT)
    x = epilogue(x EPILOGUE_INPUTS(PASS_INPUT));
#endif
    if (wide)
        STORE_FROM(RESULT, OUT_DTYPE, VW, to, x);
    else
        STORE_FROM(RESULT, OUT_DTYPE, 1, to, SCALAR_OR_VECTOR(VW, x, x.s0));
}

INLINE void finish_vector(const struct gemm g, long i, long j, sumv sum)
{
    finish(g, i, j, sum, true);
}

INLINE void finish_element(const struct gemm g, long i, long j, SUM sum)
{
    finish(g, i, j, (sumv)sum, false);
}
