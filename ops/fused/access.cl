/* access.cl: loads, broadcasts and stores of one register under the tail's mask, for each of INPUTS and OUTPUTS. */

#define INPUT_MEMBER(name) __global const STORED(name##_DTYPE) *name;
#define OUTPUT_MEMBER(name) __global STORED(name##_DTYPE) *name;

/* Where a pass is. The mask holds the first `lanes` lanes. */
struct place {
    INPUTS(INPUT_MEMBER)
    OUTPUTS(OUTPUT_MEMBER)
    __local vreg *kept;
    float row_count, col_count; /* The problem's, which an expression may read. */
    long rows, cols;            /* As walked: with FLAT the matrix is one row, and with BY_COLUMNS transposed. */
    long row, col;
    int lanes, unrolled; /* `unrolled` counts the copies of the loop's body. */
};

INLINE struct place moved(struct place at, long col, int lanes, int unrolled)
{
    at.col = col;
    at.lanes = lanes;
    at.unrolled = unrolled;
    return at;
}

union lanes {
    vreg all;
    float lane[VW];
};

/* How a tensor lies among the rows and columns that are walked. With BY_COLUMNS, no tensor has the layout `row`. */
enum { BY_ROW = 1, BY_COL = 2, STRIDED = 4 };
#define LIES(name) PASTE(LIES_, name##_LAYOUT)
#define LIES_scalar 0
#define LIES_row (BY_ROW | BY_COL)
#define LIES_column (BY_ROW | BY_COL | (BY_COLUMNS ? 0 : STRIDED))
#define LIES_row_vector (BY_COLUMNS ? BY_ROW : BY_COL)
#define LIES_column_vector (BY_COLUMNS ? BY_COL : BY_ROW)
#define VARIES_BY_ROW(name) ((LIES(name) & BY_ROW) != 0)
#define VARIES_BY_COL(name) ((LIES(name) & BY_COL) != 0)

/* The distances between its rows, and between its columns. */
#define STEPS(name)                                                                                                    \
    (LIES(name) & STRIDED ? (long2)(1, at.rows)                                                                        \
                          : (long2)(VARIES_BY_ROW(name) * (VARIES_BY_COL(name) ? at.cols : 1), VARIES_BY_COL(name)))

/* Lanes outside the mask hold other elements of the tensor. */
#define DEFINE_LOAD(name)                                                                                              \
    INLINE vreg load_##name(const struct place at)                                                                     \
    {                                                                                                                  \
        const long2 steps = STEPS(name);                                                                               \
        const long first = at.row * steps.x + at.col * steps.y, last = (at.rows - 1) * steps.x + at.cols - 1;          \
        if (!VARIES_BY_COL(name))                                                                                      \
            return (vreg)LOAD_AS(float, name##_DTYPE, 1, at.name + first);                                             \
        if (steps.y == 1 && (at.lanes == VW || first + VW - 1 <= last))                                                \
            return LOAD_AS(float, name##_DTYPE, VW, at.name + first);                                                  \
        union lanes x;                                                                                                 \
        UNROLL for (int l = 0; l < VW; l++)                                                                            \
            x.lane[l] = LOAD_AS(float, name##_DTYPE, 1, at.name + first + (l < at.lanes ? l : 0) * steps.y);           \
        return x.all;                                                                                                  \
    }
INPUTS(DEFINE_LOAD)
#define LOAD(name) load_##name(at)

/* A CPU indexes lanes through its cache, which is quicker to compile; a GPU has to name each register. */
#if CLANG_CPU
#define FOR_LANES_IN_MASK(l) NO_UNROLL for (int l = 0; l < at.lanes; l++)
#else
#define FOR_LANES_IN_MASK(l) UNROLL for (int l = 0; l < VW; l++) if (l < at.lanes)
#endif

/* An element that several rows or columns share is written for the first of them. */
#define DEFINE_STORE(name)                                                                                             \
    INLINE void store_##name(const struct place at, vreg value)                                                        \
    {                                                                                                                  \
        const long2 steps = STEPS(name);                                                                               \
        __global STORED(name##_DTYPE) *const to = at.name + at.row * steps.x + at.col * steps.y;                       \
        const union lanes x = {value};                                                                                 \
        if ((!VARIES_BY_ROW(name) && at.row > 0) || (!VARIES_BY_COL(name) && at.col > 0))                              \
            return;                                                                                                    \
        if (!VARIES_BY_COL(name))                                                                                      \
            STORE_FROM(float, name##_DTYPE, 1, to, x.lane[0]);                                                         \
        else if (steps.y == 1 && at.lanes == VW)                                                                       \
            STORE_FROM(float, name##_DTYPE, VW, to, value);                                                            \
        else                                                                                                           \
            FOR_LANES_IN_MASK(l) STORE_FROM(float, name##_DTYPE, 1, to + l * steps.y, x.lane[l]);                      \
    }
OUTPUTS(DEFINE_STORE)
#define STORE(name, value) store_##name(at, value)
