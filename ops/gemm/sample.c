#include "ops/gemm/sample.h"

#include <sys/param.h>

/* Work is counted in multiply-adds, of which a host does some ten billion a second. */
#define WHOLE_WORK 4e9
#define SAMPLE_WORK 3e9
#define ELEMENT_WORK 256               /* to fill, convert, copy and compare one element */
#define TOUCHED_AREA (2.0 * 128 * 256) /* of the blocks that a kernel typically computes for one window */

#define SIDE 32
#define SEAM 256 /* The usual tiles meet at its multiples. */
#define GROUPS 4

enum place { FIRST, MIDDLE, LAST };

/* In the order in which they are taken while the work allows. The first two always are, and touch all four edges. */
static const struct spot {
    enum place row, col;
} spots[] = { { LAST, LAST },   { FIRST, FIRST }, { FIRST, LAST },   { LAST, FIRST },  { MIDDLE, MIDDLE },
              { LAST, MIDDLE }, { MIDDLE, LAST }, { FIRST, MIDDLE }, { MIDDLE, FIRST } };

_Static_assert(HONE_COUNT(spots) * GROUPS <= HONE_MAX_WINDOWS, "every spot of every group must fit");

static size_t count_args(const struct hone_gemm *gemm)
{
    return (gemm->subkind == HONE_GEMM_QUANT ? HONE_GEMM_TOKEN_SCALE : HONE_GEMM_C) + 1;
}

struct hone_patch hone_window_patch(const struct hone_gemm *gemm, struct hone_window window, size_t position)
{
    const struct hone_tensor scales = { HONE_FP16, HONE_ROW };
    struct hone_gemm_group share = hone_gemm_group(gemm, window.group);
    const struct hone_patch patches[] = {
        [HONE_GEMM_A] = { hone_gemm_operand(gemm, HONE_GEMM_A).stored, share.a_start, window.row, share.depth,
                          window.rows, share.depths },
        [HONE_GEMM_B] = { hone_gemm_operand(gemm, HONE_GEMM_B).stored, share.b_start, share.depth, window.col,
                          share.depths, window.cols },
        [HONE_GEMM_C] = { hone_gemm_operand(gemm, HONE_GEMM_C).stored, share.c_start, window.row, window.col,
                          window.rows, window.cols },
        [HONE_GEMM_SCALE] = { { scales, 1, gemm->n }, 0, 0, window.col, 1, window.cols },
        [HONE_GEMM_TOKEN_SCALE] = { { scales, 1, gemm->m }, 0, 0, window.row, 1, window.rows },
    };
    return patches[position];
}

/* SIZE_MAX if no buffer can hold them. */
static size_t count_elements(const struct hone_gemm *gemm, size_t position)
{
    if (position > HONE_GEMM_C)
        return position == HONE_GEMM_SCALE ? gemm->n : gemm->m;
    struct hone_gemm_operand operand = hone_gemm_operand(gemm, position);
    size_t count;
    return hone_matrix_capacity(operand.stored, &count) && !__builtin_mul_overflow(count, operand.count, &count)
               ? count - operand.gap
               : SIZE_MAX;
}

enum hone_status hone_gemm_check_args(const struct hone_gemm *gemm, const struct hone_plan *plan,
                                      struct hone_error *err)
{
    for (size_t i = 0; i < count_args(gemm); i++) {
        enum hone_dtype dtype = hone_window_patch(gemm, (struct hone_window){ 0 }, i).matrix.tensor.dtype;
        bool output = i == HONE_GEMM_C, input = !output || gemm->beta != 0;
        size_t count = count_elements(gemm, i);
        if (i >= plan->op->arg_count || (output && !hone_arg_is_output(&plan->op->args[i])) ||
            (input && !hone_plan_is_input(plan, i)) || plan->args[i].dtype != dtype || plan->args[i].count != count)
            return hone_fail(err, HONE_INVALID, "argument %zu of %s must be an %s with %zu elements of %s", i + 1,
                             plan->op->op,
                             !output ? "input"
                             : input ? "input and output"
                                     : "output",
                             count, hone_dtypes[dtype].name);
    }
    return HONE_OK;
}

static double whole_work(const struct hone_gemm *gemm)
{
    double m = (double)gemm->m, n = (double)gemm->n, k = (double)gemm->k;
    double as = (double)hone_gemm_operand(gemm, HONE_GEMM_A).count,
           bs = (double)hone_gemm_operand(gemm, HONE_GEMM_B).count,
           cs = (double)hone_gemm_operand(gemm, HONE_GEMM_C).count;
    return as * m * n * k + ELEMENT_WORK * (as * m * k + bs * k * n + cs * m * n);
}

static size_t size_of_group(const struct hone_gemm *gemm, size_t group)
{
    struct hone_gemm_group share = hone_gemm_group(gemm, group);
    return share.rows * share.depths;
}

/* The first and last that have work, the largest, and the first empty one, whose C must be zero. Some may repeat. */
static void choose_groups(const struct hone_gemm *gemm, size_t groups[GROUPS])
{
    size_t first = SIZE_MAX, last = 0, largest = 0, empty = SIZE_MAX;
    for (size_t group = 0; group < gemm->group_count; group++) {
        size_t size = size_of_group(gemm, group);
        if (size == 0) {
            empty = MIN(empty, group);
            continue;
        }
        first = MIN(first, group);
        last = group;
        largest = size > size_of_group(gemm, largest) ? group : largest;
    }
    groups[0] = MIN(first, last);
    groups[1] = last;
    groups[2] = largest;
    groups[3] = empty < gemm->group_count ? empty : last;
}

/* A window in the middle lies across a seam, so that it sees blocks meet. */
static size_t start_of(enum place place, size_t length)
{
    size_t middle = length / 2 >= SEAM ? length / 2 / SEAM * SEAM : length / 2;
    if (place == FIRST || length <= SIDE)
        return 0;
    return place == LAST ? length - SIDE : middle - SIDE / 2;
}

/* False if the sample has it already. */
static bool add_patch(struct hone_sample *sample, size_t position, struct hone_patch patch)
{
    for (size_t i = 0; i < sample->patch_count; i++) {
        const struct hone_patch *known = &sample->patches[i].patch;
        if (sample->patches[i].position == position && known->start == patch.start && known->row == patch.row &&
            known->col == patch.col && known->rows == patch.rows && known->cols == patch.cols)
            return false;
    }
    if (patch.rows > 0 && patch.cols > 0)
        sample->patches[sample->patch_count++] = (struct hone_sample_patch){ position, patch };
    return true;
}

/* Returns the work that it adds. */
static double add_window(const struct hone_gemm *gemm, size_t group, struct spot spot, struct hone_sample *sample)
{
    struct hone_gemm_group share = hone_gemm_group(gemm, group);
    struct hone_window window = { group, share.row + start_of(spot.row, share.rows), start_of(spot.col, gemm->n),
                                  MIN(share.rows, SIDE), MIN(gemm->n, SIDE) };
    if (window.rows == 0 || !add_patch(sample, HONE_GEMM_C, hone_window_patch(gemm, window, HONE_GEMM_C)))
        return 0;
    sample->windows[sample->window_count++] = window;
    for (size_t position = 0; position < count_args(gemm); position++)
        add_patch(sample, position, hone_window_patch(gemm, window, position));
    return TOUCHED_AREA * (double)share.depths;
}

void hone_sample_choose(const struct hone_gemm *gemm, struct hone_sample *sample)
{
    size_t groups[GROUPS];
    double work = 0;
    sample->window_count = sample->patch_count = 0;
    if (whole_work(gemm) <= WHOLE_WORK)
        return;
    choose_groups(gemm, groups);
    for (size_t spot = 0; spot < HONE_COUNT(spots) && (spot < 2 || work < SAMPLE_WORK); spot++)
        for (size_t i = 0; i < GROUPS; i++)
            work += add_window(gemm, groups[i], spots[spot], sample);
}

static struct hone_patch broadcast_patch(const struct hone_gemm *gemm, struct hone_window window,
                                         struct hone_tensor tensor)
{
    unsigned varies = hone_layout_varies(tensor.layout);
    struct hone_patch patch = { { tensor, gemm->m, gemm->n }, 0, window.row, window.col, window.rows, window.cols };
    if (tensor.layout >= HONE_DENSE_LAYOUT_COUNT)
        patch.matrix.tensor.layout = varies & HONE_BY_COL ? HONE_ROW : HONE_COLUMN;
    if (!(varies & HONE_BY_ROW)) {
        patch.row = 0;
        patch.rows = patch.matrix.rows = 1;
    }
    if (!(varies & HONE_BY_COL)) {
        patch.col = 0;
        patch.cols = patch.matrix.cols = 1;
    }
    return patch;
}

void hone_sample_add_epilogue(const struct hone_gemm *gemm, const struct hone_problem *problem,
                              const struct hone_plan *plan, struct hone_sample *sample)
{
    for (size_t position = count_args(gemm); position < plan->op->arg_count; position++) {
        struct hone_tensor tensor;
        if (!hone_plan_is_input(plan, position) ||
            !hone_problem_tensor(problem, plan->op->args[position].name, &tensor))
            continue;
        for (size_t i = 0; i < sample->window_count; i++)
            add_patch(sample, position, broadcast_patch(gemm, sample->windows[i], tensor));
    }
}

bool hone_sample_touches(const struct hone_sample *sample, struct hone_window area)
{
    for (const struct hone_window *window = sample->windows; window < sample->windows + sample->window_count; window++)
        if (window->group == area.group && window->row < area.row + area.rows &&
            area.row < window->row + window->rows && window->col < area.col + area.cols &&
            area.col < window->col + window->cols)
            return true;
    return sample->window_count == 0;
}
