/* subkinds.cl: all that tells the subkinds apart: their further arguments, their parts and their epilogues. */

/* Rows [first_row, first_row + rows) and depth steps [first_step, first_step + depth) of the numbered matrices. */
struct part {
    long first_row, rows, first_step, depth;
    long a_index, b_index, c_index;
};

#define INPUT_ARG(name) , __global const STORED(name##_DTYPE) *restrict name

#if defined(SUBKIND_grouped) || defined(SUBKIND_grouped_slice_m)
INLINE int group_start(__global const int *ends, int group)
{
    return group > 0 ? ends[group - 1] : 0;
}
#endif

#if defined(SUBKIND_grouped)

#define SUBKIND_ARGS , __global const int *restrict group_ends
#define FIND_PART find_depth_group(group_ends, m)
INLINE struct part find_depth_group(__global const int *ends, int m)
{
    const int group = get_group_id(2), start = group_start(ends, group);
    const struct part part = {0, m, start, ends[group] - start, 0, 0, group};
    return part;
}

#elif defined(SUBKIND_grouped_slice_m)

/* A launch cannot depend on where groups end, so each is cut into pieces of `piece_rows`. A group's pieces are
 * numbered from its own number plus start / piece_rows, which leaves at most one part between two groups idle. */
#define SUBKIND_ARGS , __global const int *restrict group_ends, int group_count, int piece_rows
#define FIND_PART find_row_piece(group_ends, group_count, piece_rows, k)
#define PART_M piece_rows
INLINE struct part find_row_piece(__global const int *ends, int count, int piece_rows, int k)
{
    const long piece = get_group_id(2);
    int group = 0;
    for (int beyond = count; beyond - group > 1;) {
        const int middle = (group + beyond) / 2;
        if (middle + (long)(group_start(ends, middle) / piece_rows) <= piece)
            group = middle;
        else
            beyond = middle;
    }
    const int start = group_start(ends, group);
    const long first = min(start + (piece - group - start / piece_rows) * piece_rows, (long)ends[group]);
    const struct part part = {first, min(ends[group] - first, (long)piece_rows), 0, k, 0, group, 0};
    return part;
}

#elif defined(SUBKIND_batched)
#define FIND_PART {0, m, 0, k, get_group_id(2), get_group_id(2), get_group_id(2)}
#else
#define FIND_PART {0, m, 0, k, 0, 0, 0}
#endif

#include "../fused/maths.cl"

#if defined(SUBKIND_quant)

#define EPILOGUE_INPUTS(X) X(scale) X(token_scale)
#define scale_DTYPE fp16
#define scale_LAYOUT row_vector
#define token_scale_DTYPE fp16
#define token_scale_LAYOUT column_vector
#define SUBKIND_ARGS EPILOGUE_INPUTS(INPUT_ARG)
#define EPILOGUE_ARGS
INLINE floatv epilogue(floatv acc, floatv scale, floatv token_scale)
{
    return acc * scale * token_scale;
}

#elif defined(SUBKIND_gelu)

#define EPILOGUE_INPUTS(X)
INLINE floatv epilogue(floatv acc)
{
    return acc / (1.0f + fused_exp(-1.595769f * (acc + 0.044715f * acc * acc * acc)));
}

#endif

/* A user's epilogue goes here. */

#ifdef EPILOGUE_INPUTS
#define HAS_EPILOGUE 1
#else
#define HAS_EPILOGUE 0
#define EPILOGUE_INPUTS(X)
#endif
#ifndef EPILOGUE_ARGS
#define EPILOGUE_ARGS EPILOGUE_INPUTS(INPUT_ARG)
#endif
#ifndef SUBKIND_ARGS
#define SUBKIND_ARGS
#endif
#ifndef PART_M /* The most rows of A in a part. */
#define PART_M m
#endif
