/* totals.cl: reductions along a row: over a lane's elements, then the lanes, the team and, with SPLIT, the spans. */

/* Each copy of the loop's body has its own part, so that none waits for another. */
struct total {
    vreg part[UNROLL_BY], all;
};

INLINE vreg masked(const struct place at, vreg x, vreg otherwise)
{
    union lanes number;
    UNROLL for (int l = 0; l < VW; l++)
        number.lane[l] = l;
    return at.lanes == VW ? x : number.all < (vreg)(float)at.lanes ? x : otherwise;
}

INLINE vreg swap_lanes(vreg value, int distance)
{
    const union lanes x = {value};
    union lanes swapped;
    UNROLL for (int l = 0; l < VW; l++)
        swapped.lane[l] = x.lane[l ^ distance];
    return swapped.all;
}

#define FIRST_LANE(x) SCALAR_OR_VECTOR(VW, (x), (x).s0)

/* `combine` is a function of two registers, and `combine##_IDENTITY` changes nothing. */
#define START(name, combine)                                                                                           \
    UNROLL for (int u = 0; u < UNROLL_BY; u++)                                                                         \
        totals.name.all = totals.name.part[u] = combine##_IDENTITY

#define REDUCE(name, combine, x)                                                                                       \
    totals->name.part[at.unrolled] = combine(totals->name.part[at.unrolled], masked(at, x, combine##_IDENTITY))

#define COLLECT(name, combine)                                                                                         \
    UNROLL for (int u = 0; u < UNROLL_BY; u++)                                                                         \
        totals.name.all = combine(totals.name.all, totals.name.part[u]), totals.name.part[u] = combine##_IDENTITY

/* Where a stage leaves a span's total for the later ones. */
#define PARTIAL(name, i)                                                                                               \
    partials[(at.row * (sizeof totals / sizeof totals.name) + (&totals.name - (struct total *)&totals)) * spans + (i)]

/* Gives every lane of every item in the team the total. */
#define FINISH(name, combine)                                                                                          \
    do {                                                                                                               \
        vreg x = totals.name.all;                                                                                      \
        if (IS_PAST && at.row < at.rows)                                                                               \
            for (uint other = member; other < spans; other += TEAM)                                                    \
                x = combine(x, masked(moved(at, 0, 1, 0), (vreg)PARTIAL(name, other), combine##_IDENTITY));            \
        UNROLL for (int distance = VW / 2; distance > 0; distance /= 2)                                                \
            x = combine(x, swap_lanes(x, distance));                                                                   \
        SHARE_IN_TEAM(x, combine);                                                                                     \
        totals.name.all = (vreg)FIRST_LANE(x);                                                                         \
        if (SPLIT && !IS_PAST && at.row < at.rows && member == 0)                                                      \
            PARTIAL(name, span_number) = FIRST_LANE(x);                                                                \
    } while (0)

#if TEAM == 1
#define SHARE_IN_TEAM(x, combine)
#else /* Two steps, each over about the square root of the team, take fewer barriers than a tree. */
#define SQUAD (TEAM > 64 ? 16 : TEAM > 16 ? 8 : TEAM > 4 ? 4 : 2)
#define SHARE_IN_TEAM(x, combine)                                                                                      \
    shared[item] = FIRST_LANE(x);                                                                                      \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                                      \
    if (member < SQUAD) {                                                                                              \
        UNROLL for (int other = SQUAD; other < TEAM; other += SQUAD)                                                   \
            x = combine(x, (vreg)shared[item + other]);                                                                \
        shared[item] = FIRST_LANE(x);                                                                                  \
    }                                                                                                                  \
    barrier(CLK_LOCAL_MEM_FENCE);                                                                                      \
    x = (vreg)shared[item - member];                                                                                   \
    UNROLL for (int other = 1; other < SQUAD; other++)                                                                 \
        x = combine(x, (vreg)shared[item - member + other]);                                                           \
    barrier(CLK_LOCAL_MEM_FENCE)
#endif
