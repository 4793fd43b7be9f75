/* lookahead.cl: prefetching of the inputs that the packed GEMM needs next, spread over its arithmetic. */

#if CLANG_CPU
#define PREFETCH(p) __builtin_prefetch((const void *)(size_t)(p), 0, 3)
#else
#define PREFETCH(p) ((void)0)
#endif

/* Elements in a cache line. Only speed depends on it. */
#define LINE_OF(type) (64 / (int)sizeof(type))
#define LINE LINE_OF(in_t)

#define ROUND 32 /* Depth steps between two rounds of prefetching. */

/* A walk over the cache lines of a rectangle of an input, a few lines at a time. */
struct lookahead {
    __global const in_t *run;
    long stride;
    int at, length, runs, lines_per_round;
};

/* Plans to cover `runs` runs of `length` elements within `rounds` calls of look_ahead(). */
INLINE struct lookahead plan_lookahead(__global const in_t *first, long stride, int length, int runs, int rounds)
{
    const int lines = runs * (length / LINE + 1);
    const struct lookahead plan = {first, stride, 0, length, runs, min(lines / max(rounds, 1) + 1, ROUND)};
    return plan;
}

INLINE void look_ahead(struct lookahead *walk)
{
    if (!CLANG_CPU || walk->runs == 0)
        return;
    NO_UNROLL for (int line = 0; line < walk->lines_per_round; line++) {
        PREFETCH(walk->run + walk->at);
        walk->at += LINE;
        if (walk->at >= walk->length) {
            PREFETCH(walk->run + walk->length - 1); /* An unaligned run spills into one more line. */
            walk->run += walk->stride;
            walk->at = 0;
            if (--walk->runs == 0)
                break;
        }
    }
}

/* Plans to prefetch the band of `left` at (i, p), which ends by row `bottom` and is at most `slice` deep. */
INLINE struct lookahead plan_left(const struct gemm g, long i, long bottom, long p, long slice, int rounds)
{
    const int height = min((long)BAND, bottom - i), depth = min(slice, g.depth - p);
    return plan_lookahead(LEFT_AT(g, i, p), g.left_stride, LEFT_ROW ? depth : height, LEFT_ROW ? height : depth,
                          rounds);
}

INLINE struct lookahead plan_right(const struct gemm g, long p, long slice, long j, int width, int rounds)
{
    const int depth = min(slice, g.depth - p);
    return plan_lookahead(RIGHT_AT(g, p, j), g.right_stride, RIGHT_ROW ? width : depth, RIGHT_ROW ? depth : width,
                          rounds);
}
