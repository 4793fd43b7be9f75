/* The host reference of fused expressions, and of GEMMs that end in one. */
#include "ops/fused/reference_walk.h"
#include "ops/gemm/epilogue.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EXACT_LIMIT 0x1p24 /* fp32 holds every whole number up to it */
#define LARGEST_WHOLE_PRODUCT 4

struct evaluation {
    struct hone_host_call *call;
    struct hone_fused_graph *graph;
    struct hone_fused_view views[HONE_MAX_TENSORS];

    /* Of an epilogue. */
    struct hone_gemm gemm;
    double *upper_tile;
    enum hone_status status;
    struct hone_error *err;
};

bool hone_problem_is_fused(const struct hone_problem *problem)
{
    const struct hone_operation *op = problem->signature;
    bool is_expression = strcmp(op->subkind, "fused") == 0 && hone_problem_attribute(problem, "expr");
    int64_t cols;
    if (op->apart)
        return false;
    return hone_gemm_has_epilogue(problem) ||
           (strcmp(op->kind, "elementwise") == 0 && hone_problem_size(problem, "cols", &cols) &&
            (is_expression || hone_fused_find_named(op->subkind)));
}

/* Refuses an argument that is not the tensor, so that no view can reach beyond its buffer. */
static enum hone_status find_view(struct evaluation *e, size_t index, size_t rows, size_t cols, struct hone_error *err)
{
    const struct hone_fused_tensor *tensor = &e->graph->tensors[e->graph->memory[index]];
    const struct hone_plan *plan = e->call->plan;
    const struct hone_matrix matrix = { tensor->config, rows, cols };
    enum hone_layout layout = tensor->config.layout;
    size_t position = 0, count = 0;
    if (layout != HONE_ROW && layout != HONE_COLUMN && layout < HONE_DENSE_LAYOUT_COUNT)
        return hone_fail(err, HONE_UNSUPPORTED, "%s cannot have the layout %s in an expression", tensor->name,
                         hone_layout_names[layout]);
    while (position < plan->op->arg_count && strcmp(plan->op->args[position].name, tensor->name) != 0)
        position++;
    if (!hone_matrix_capacity(matrix, &count) || position == plan->op->arg_count ||
        plan->args[position].dtype != tensor->config.dtype || plan->args[position].count != count ||
        !(tensor->is_output ? e->call->outputs[position] : e->call->inputs[position]))
        return hone_fail(err, HONE_INVALID, "%s must have an %s named '%s', with %zu elements of %s", plan->op->op,
                         tensor->is_output ? "output" : "input", tensor->name, count,
                         hone_dtypes[tensor->config.dtype].name);
    e->views[index] = (struct hone_fused_view){ .dtype = tensor->config.dtype,
                                                .down = hone_row_offset(matrix, 1),
                                                .across = hone_col_offset(matrix, 1),
                                                .values = e->call->inputs[position],
                                                .lower = e->call->outputs[position],
                                                .upper = e->call->uppers[position] };
    return HONE_OK;
}

static enum hone_status compute_elementwise(struct evaluation *e, struct hone_error *err)
{
    int64_t rows = 0, cols = 0;
    hone_problem_size(e->call->problem, "rows", &rows);
    hone_problem_size(e->call->problem, "cols", &cols);
    for (size_t i = 0; i < e->graph->memory_count; i++)
        HONE_TRY(find_view(e, i, (size_t)rows, (size_t)cols, err));
    return hone_fused_walk(e->graph, (size_t)rows, (size_t)cols, e->views, err);
}

/* How far a kernel's `acc` may be from the tile's, as a share of its own size and the typical size together. */
static double acc_spread(const struct evaluation *e, const struct hone_acc_tile *tile)
{
    bool sums_exactly = hone_dtypes[e->gemm.a.tensor.dtype].epsilon == 0 ||
                        (e->call->whole_inputs && LARGEST_WHOLE_PRODUCT * (double)tile->depths <= EXACT_LIMIT);
    if (!sums_exactly)
        return hone_sum_spread(FLT_EPSILON, (double)tile->depths);
    return e->gemm.alpha == 1 && e->gemm.beta == 0 ? 0 : 4 * FLT_EPSILON;
}

static void apply_epilogue(void *context, struct hone_acc_tile *tile)
{
    struct evaluation *e = context;
    const struct hone_patch *c = tile->c;
    struct hone_fused_view views[HONE_MAX_TENSORS];
    size_t output = e->graph->input_count;
    bool by_row = hone_runs_along_rows(c->matrix.tensor.layout);
    double spread = acc_spread(e, tile);

    views[0] = views[output] = (struct hone_fused_view){ .dtype = HONE_FP64,
                                                         .down = by_row ? c->cols : 1,
                                                         .across = by_row ? 1 : c->rows,
                                                         .values = tile->values,
                                                         .absolute = spread * tile->magnitude,
                                                         .relative = spread,
                                                         .lower = tile->values,
                                                         .upper = e->upper_tile };
    for (size_t i = 1; i < output; i++) {
        views[i] = e->views[i];
        views[i].values = (const char *)views[i].values +
                          (c->row * views[i].down + c->col * views[i].across) * hone_dtypes[views[i].dtype].size;
    }
    if (e->status == HONE_OK)
        e->status = hone_fused_walk(e->graph, c->rows, c->cols, views, e->err);
    if (e->status != HONE_OK)
        return;
    hone_patch_store(c, e->call->uppers[HONE_GEMM_C], e->upper_tile);
    e->views[output].seen += views[output].seen;
    e->views[output].finite += views[output].finite;
}

static enum hone_status compute_gemm(struct evaluation *e, struct hone_error *err)
{
    HONE_TRY(hone_gemm_read(e->call->problem, &e->gemm, err));
    for (size_t i = 1; i < e->graph->input_count; i++)
        HONE_TRY(find_view(e, i, e->gemm.m, e->gemm.n, err));
    if (!(e->upper_tile = malloc(sizeof(double) * HONE_ACC_TILE_SIDE * HONE_ACC_TILE_SIDE)))
        return hone_no_memory(err);
    HONE_TRY(hone_gemm_reference_with(e->call, &(struct hone_epilogue){ apply_epilogue, e }, err));
    return e->status;
}

enum hone_status hone_fused_reference(struct hone_host_call *call, struct hone_error *err)
{
    struct evaluation e = { .call = call, .graph = hone_fused_of_problem(call->problem, err), .err = err };
    if (!e.graph)
        return err->code;
    enum hone_status status =
        hone_gemm_has_epilogue(call->problem) ? compute_gemm(&e, err) : compute_elementwise(&e, err);
    call->finite_share = 1;
    for (size_t i = e.graph->input_count; i < e.graph->memory_count; i++)
        if (e.views[i].seen > 0)
            call->finite_share = fmin(call->finite_share, (double)e.views[i].finite / (double)e.views[i].seen);
    hone_gemm_clear(&e.gemm);
    free(e.upper_tile);
    free(e.graph);
    return status;
}
