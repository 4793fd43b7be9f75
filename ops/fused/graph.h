/* ops/fused/graph.h: a fused expression as a graph of small calls. One graph gives the OpenCL source, the simulator's
 * program and the host reference. docs/fused.md describes the language.
 *
 * Every vector register holds fp32, whatever the dtypes in memory. A graph holds no resources: it may be copied, and
 * one from the heap is released with free(). */
#ifndef HONE_OPS_FUSED_GRAPH_H
#define HONE_OPS_FUSED_GRAPH_H

#include "core/matrix.h"
#include "core/problem.h"
#include "ops/fused/calls.h"

#define HONE_FUSED_MAX_TEXT 4096
#define HONE_FUSED_MAX_NESTING 32
#define HONE_FUSED_MAX_CALLS 256
#define HONE_FUSED_MAX_TENSORS (HONE_FUSED_MAX_CALLS + HONE_MAX_TENSORS)
#define HONE_FUSED_MAX_NAME 32

struct hone_fused_tensor {
    enum hone_place place;
    char name[HONE_FUSED_MAX_NAME + 1]; /* in memory, the user's; of a register, the name assigned to it, or "" */
    bool is_output;
    struct hone_tensor config; /* in memory */
    unsigned varies;           /* HONE_BY_ROW and HONE_BY_COL; until the graph is bound, every input has both */
    unsigned pass;             /* the first pass over a row in which it can be had; all before end in a reduction */
};

/* Operands are positions in the graph's tensors. Each tensor but an input is written by one call. */
struct hone_fused_call {
    const struct hone_call_kind *kind;
    unsigned inputs[HONE_CALL_MAX_INPUTS], input_count, output;
    double constant; /* a float's value */
    unsigned pass;   /* the latest of its inputs'. A reduction runs in this pass, and its output belongs to the next. */
    size_t at;       /* where the text asks for it, in bytes */
};

struct hone_fused_graph {
    char text[HONE_FUSED_MAX_TEXT + 1];      /* as it was given */
    char canonical[HONE_FUSED_MAX_TEXT + 1]; /* its one spelling, which gives the same graph and is spelled the same */

    struct hone_fused_call calls[HONE_FUSED_MAX_CALLS]; /* each after those that it reads from */
    size_t call_count;
    unsigned pass_count; /* those that hold a reduction or a store */

    /* The tensor manager. */
    struct hone_fused_tensor tensors[HONE_FUSED_MAX_TENSORS];
    size_t tensor_count;
    unsigned memory[HONE_MAX_TENSORS]; /* inputs as first read, then outputs as assigned: the order of the arguments */
    size_t input_count, memory_count;
};

#define HONE_FOR_CALLS(call, graph)                                                                                    \
    for (const struct hone_fused_call *(call) = (graph)->calls; (call) < (graph)->calls + (graph)->call_count; (call)++)

/* Reads statements such as "e = exp(x - max(x)); y = e / sum(e)". An assigned name is an output if no later statement
 * reads it, if `out` stands before it, or if `given` has a member of that name: `given` is the "tensors" of a problem,
 * or NULL. The canonical spelling records that with `out`. On failure, returns NULL with the position in `err`. */
struct hone_fused_graph *hone_fused_parse(const char *text, const cJSON *given, struct hone_error *err);

/* The same for an epilogue: one output, C, which a bare expression stands for; the input `acc`, which is the first; no
 * reductions, `rows` or `cols`. */
struct hone_fused_graph *hone_epilogue_parse(const char *text, struct hone_error *err);

/* Gives the tensors in memory their configs, in the order of `memory`; works out `varies`; turns the loads of what does
 * not vary by column into broadcasts; and gives `rows` and `cols` their values. An impossible broadcast, which is an
 * output whose layout cannot hold its value, is refused with its position. */
enum hone_status hone_fused_bind(struct hone_fused_graph *graph, const struct hone_tensor *configs, int64_t rows,
                                 int64_t cols, struct hone_error *err);

/* The same from a problem of an elementwise subkind or with an epilogue, whose `acc` is fp32:row. */
enum hone_status hone_fused_bind_problem(struct hone_fused_graph *graph, const struct hone_problem *problem,
                                         struct hone_error *err);

/* The bound graph of such a problem. On failure, returns NULL. */
struct hone_fused_graph *hone_fused_of_problem(const struct hone_problem *problem, struct hone_error *err);

/* How many lanes a register of `bytes` has: they follow the widest dtype in memory or named by a cast. */
size_t hone_fused_lanes(const struct hone_fused_graph *graph, size_t bytes);
size_t hone_fused_widest_cast(const struct hone_fused_graph *graph); /* in bytes; 1 without a cast */

/* Marks the calls that `pass` runs along a row: its reductions and stores, and all that they read, back to the loads
 * and to the reductions of earlier passes, which are not marked. */
void hone_fused_pass_calls(const struct hone_fused_graph *graph, unsigned pass, bool runs[HONE_FUSED_MAX_CALLS]);

/* The operation document of "elementwise/SUBKIND" for the back end "opencl" or "sim". `expr` is the expression of the
 * subkind "fused", and NULL for a named one. Its problems have the attribute `expr`, whose default is "" and which must
 * hold the canonical spelling. The first arguments are the tensors, under their own names, in the order of `memory`.
 * The document does not check broadcasts: hone_fused_bind_problem() does. The caller deletes it; NULL on failure. */
cJSON *hone_fused_document(const char *subkind, const char *expr, const char *backend, struct hone_error *err);

/* The subkinds of "elementwise" that are fixed expressions, ended by a NULL subkind. */
extern const struct hone_fused_named {
    const char *subkind, *summary, *expr;
    const char *row_vector; /* an input that is one by default, or NULL */
} hone_fused_named[];
const struct hone_fused_named *hone_fused_find_named(const char *subkind); /* or NULL */

/* Makes the self-contained `document` of a built-in OpenCL GEMM end in the epilogue `text`: appends a tensor and a read
 * argument for each input but `acc`, sets the let `has_epilogue`, and puts the function epilogue() into the source.
 * A name that the GEMM has already is refused with its position. After a failure the document is only fit to delete. */
enum hone_status hone_epilogue_apply(cJSON *document, const char *text, struct hone_error *err);

#endif
