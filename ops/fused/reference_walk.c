#include "ops/fused/reference_walk.h"

#include "ops/fused/reference_ranges.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define LANES HONE_RANGE_LANES
#define FEW_LANES 32
#define PIECE_COLS ((size_t)64 * LANES)
#define ELEMENTS_PER_THREAD 65536 /* at least */
#define MAX_THREADS 32

/* The matrix is cut into bands of rows, and unless a reduction needs them whole, these are cut into pieces. */
struct walk {
    const struct hone_fused_graph *graph;
    size_t rows, cols;
    bool lanes_go_down; /* a band has a row for each lane; else it is one row, and the lanes go along it */
    size_t piece_cols, band_pieces;
    size_t view_of[HONE_FUSED_MAX_CALLS + HONE_MAX_TENSORS]; /* by tensor */
    size_t fold_of[HONE_FUSED_MAX_CALLS], fold_count;        /* by call */
    bool (*runs)[HONE_FUSED_MAX_CALLS];                      /* by pass */
};

struct walker {
    const struct walk *walk;
    size_t first_piece, end_piece;
    struct hone_fused_view views[HONE_MAX_TENSORS];
    struct hone_ranges *registers; /* by tensor */
    struct hone_fold *folds;
    pthread_t thread;
    bool has_thread;
};

/* What the registers hold at one step. */
struct block {
    size_t row, col, count;
};

static size_t lane_step(const struct walk *walk, const struct hone_fused_view *view)
{
    return walk->lanes_go_down ? view->down : view->across;
}

static void copy_elements(size_t size, size_t count, void *to, size_t to_step, const void *from, size_t from_step)
{
    for (size_t i = 0; i < count; i++)
        memcpy((char *)to + i * to_step * size, (const char *)from + i * from_step * size, size);
}

static void fill(struct hone_ranges *ranges, size_t count, double value)
{
    for (size_t i = 0; i < count; i++)
        ranges->low[i] = ranges->high[i] = value;
}

static void load(const struct walk *walk, const struct hone_fused_view *view, struct block block,
                 struct hone_ranges *out)
{
    size_t size = hone_dtypes[view->dtype].size, step = lane_step(walk, view);
    const char *first = (const char *)view->values + (block.row * view->down + block.col * view->across) * size;
    double gathered[LANES];
    if (step > 1)
        copy_elements(size, block.count, gathered, 1, first, step);
    hone_dtype_load(view->dtype, step > 1 ? (const void *)gathered : first, 0, step ? block.count : 1, out->low);
    if (step == 0)
        fill(out, block.count, out->low[0]);
    for (size_t i = 0; size >= sizeof(float) && view->dtype != HONE_FP32 && view->relative == 0 && i < block.count; i++)
        out->low[i] = (float)out->low[i];
    memcpy(out->high, out->low, block.count * sizeof(double));
    for (size_t i = 0; view->relative > 0 && i < block.count; i++) {
        double slack = view->absolute + view->relative * fabs(out->low[i]);
        out->low[i] -= slack;
        out->high[i] += slack;
    }
}

static void store_ends(const struct hone_fused_view *view, void *first, size_t step, size_t count, const double *ends)
{
    double staged[LANES];
    hone_dtype_store(view->dtype, step > 1 ? staged : first, 0, count, ends);
    if (step > 1)
        copy_elements(hone_dtypes[view->dtype].size, count, first, step, staged, 1);
}

static void store(const struct walk *walk, struct hone_fused_view *view, const struct hone_fused_tensor *tensor,
                  struct block block, const struct hone_ranges *ranges)
{
    if ((block.row > 0 && !(tensor->varies & HONE_BY_ROW)) || (block.col > 0 && !(tensor->varies & HONE_BY_COL)))
        return;
    size_t step = lane_step(walk, view), count = step ? block.count : 1, finite = 0;
    size_t offset = (block.row * view->down + block.col * view->across) * hone_dtypes[view->dtype].size;
    for (size_t i = 0; i < count; i++)
        finite += (ranges->low[i] >= -FLT_MAX) & (ranges->high[i] <= FLT_MAX);
    view->seen += count;
    view->finite += finite;

    struct hone_ranges plain;
    if (finite < count) {
        bool whole = hone_dtypes[tensor->config.dtype].epsilon == 0;
        for (size_t i = 0; i < count; i++) {
            bool must_be_nan = isnan(ranges->low[i]);
            plain.low[i] = must_be_nan ? NAN : ranges->low[i];
            plain.high[i] = must_be_nan ? NAN : !isnan(ranges->high[i]) ? ranges->high[i] : whole ? INFINITY : NAN;
        }
        ranges = &plain;
    }
    store_ends(view, (char *)view->lower + offset, step, count, ranges->low);
    store_ends(view, (char *)view->upper + offset, step, count, ranges->high);
}

/* What does not vary by column is worked out in a piece's first block, which is its widest. */
static void run_call(struct walker *walker, size_t c, struct block block, bool is_first, bool is_last)
{
    const struct walk *walk = walker->walk;
    const struct hone_fused_call *call = &walk->graph->calls[c];
    const struct hone_fused_tensor *output = &walk->graph->tensors[call->output];
    const struct hone_ranges *in[HONE_CALL_MAX_INPUTS] = { NULL };
    struct hone_ranges *out = &walker->registers[call->output];
    enum hone_call_role role = call->kind->role;
    for (unsigned i = 0; i < call->input_count; i++)
        in[i] = &walker->registers[call->inputs[i]];

    if (role == HONE_CALL_REDUCE) {
        struct hone_fold *fold = &walker->folds[walk->fold_of[c]];
        if (is_first)
            hone_fold_start(fold, call->kind, block.count);
        hone_fold_add(fold, &walker->registers[call->inputs[0]], block.count);
        if (is_last)
            hone_fold_finish(fold, walk->cols, !walk->lanes_go_down, out);
    } else if (!is_first && !(output->varies & HONE_BY_COL)) {
        return;
    } else if (role == HONE_CALL_STORE) {
        store(walk, &walker->views[walk->view_of[call->output]], output, block, &walker->registers[call->inputs[0]]);
    } else if (role == HONE_CALL_CONSTANT) {
        fill(out, block.count, call->constant);
    } else if (role == HONE_CALL_MAP) {
        hone_ranges_map(call->kind, in, block.count, out);
    } else {
        load(walk, &walker->views[walk->view_of[call->inputs[0]]], block, out);
    }
}

static void run_piece(struct walker *walker, size_t piece)
{
    const struct walk *walk = walker->walk;
    size_t row = piece / walk->band_pieces * (walk->lanes_go_down ? LANES : 1), step = walk->lanes_go_down ? 1 : LANES;
    size_t start = piece % walk->band_pieces * walk->piece_cols, end = MIN(start + walk->piece_cols, walk->cols);
    for (unsigned pass = 0; pass < walk->graph->pass_count; pass++) {
        for (size_t col = start; col < end; col += step) {
            struct block block = { row, col, MIN(LANES, walk->lanes_go_down ? walk->rows - row : end - col) };
            for (size_t c = 0; c < walk->graph->call_count; c++)
                if (walk->runs[pass][c])
                    run_call(walker, c, block, col == start, col + step >= end);
        }
    }
}

static void *run_pieces(void *context)
{
    struct walker *walker = context;
    for (size_t piece = walker->first_piece; piece < walker->end_piece; piece++)
        run_piece(walker, piece);
    return NULL;
}

static void lay_out(struct walk *walk, const struct hone_fused_view *views)
{
    const struct hone_fused_graph *graph = walk->graph;
    int by_column = 0;
    for (size_t i = 0; i < graph->memory_count; i++) {
        walk->view_of[graph->memory[i]] = i;
        by_column += (views[i].across > 1) - (views[i].down > 1);
    }
    for (size_t c = 0; c < graph->call_count; c++)
        if (graph->calls[c].kind->role == HONE_CALL_REDUCE)
            walk->fold_of[c] = walk->fold_count++;
    for (unsigned pass = 0; pass < graph->pass_count; pass++)
        hone_fused_pass_calls(graph, pass, walk->runs[pass]);
    walk->lanes_go_down = MIN(walk->rows, walk->cols) < FEW_LANES ? walk->rows > walk->cols : by_column > 0;
    walk->piece_cols = walk->fold_count > 0 ? walk->cols : PIECE_COLS;
    walk->band_pieces = howmany(walk->cols, walk->piece_cols);
}

static size_t count_threads(size_t elements, size_t pieces)
{
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    return MAX(1, MIN(MIN(count, MAX_THREADS), MIN(pieces, elements / ELEMENTS_PER_THREAD)));
}

/* The caller's thread takes the first share, and any for which no thread can be had. */
static void run_walkers(struct walker *walkers, size_t count, struct hone_fused_view *views)
{
    for (size_t t = 1; t < count; t++)
        walkers[t].has_thread = pthread_create(&walkers[t].thread, NULL, run_pieces, &walkers[t]) == 0;
    for (struct walker *walker = walkers; walker < walkers + count; walker++) {
        if (walker->has_thread)
            pthread_join(walker->thread, NULL);
        else
            run_pieces(walker);
        for (size_t i = 0; i < walker->walk->graph->memory_count; i++) {
            views[i].seen += walker->views[i].seen;
            views[i].finite += walker->views[i].finite;
        }
    }
}

enum hone_status hone_fused_walk(const struct hone_fused_graph *graph, size_t rows, size_t cols,
                                 struct hone_fused_view *views, struct hone_error *err)
{
    struct walk walk = { .graph = graph, .rows = rows, .cols = cols };
    for (size_t i = 0; i < graph->memory_count; i++)
        views[i].seen = views[i].finite = 0;
    if (rows == 0 || cols == 0)
        return HONE_OK;
    if (!(walk.runs = calloc(graph->pass_count, sizeof *walk.runs)))
        return hone_no_memory(err);
    lay_out(&walk, views);

    size_t pieces = howmany(rows, walk.lanes_go_down ? LANES : 1) * walk.band_pieces;
    size_t count = count_threads(rows * cols, pieces);
    struct walker *walkers = calloc(count, sizeof *walkers);
    struct hone_ranges *registers = malloc(count * graph->tensor_count * sizeof *registers);
    struct hone_fold *folds = malloc((count * walk.fold_count + 1) * sizeof *folds);
    bool allocated = walkers && registers && folds;
    for (size_t t = 0; allocated && t < count; t++) {
        walkers[t] = (struct walker){ .walk = &walk,
                                      .first_piece = pieces * t / count,
                                      .end_piece = pieces * (t + 1) / count,
                                      .registers = registers + t * graph->tensor_count,
                                      .folds = folds + t * walk.fold_count };
        memcpy(walkers[t].views, views, graph->memory_count * sizeof *views);
    }
    if (allocated)
        run_walkers(walkers, count, views);
    free(folds);
    free(registers);
    free(walkers);
    free(walk.runs);
    return allocated ? HONE_OK : hone_no_memory(err);
}
