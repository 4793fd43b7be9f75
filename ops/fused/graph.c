#include "ops/fused/graph.h"

#include "ops/fused/parser.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

const struct hone_fused_named hone_fused_named[] = {
    { "softmax", "softmax along rows", "e = exp(x - max(x)); y = e * (1 / sum(e))", NULL },
    { "rmsnorm", "rows divided by their root mean square", "y = x * rsqrt(mean(x * x) + 1e-06) * gamma", "gamma" },
    { "swiglu", "the gated activation silu(gate) * up", "y = silu(gate) * up", NULL },
    { 0 },
};

static unsigned varies_of(const struct hone_fused_graph *graph, const struct hone_fused_call *call)
{
    unsigned varies = 0;
    for (unsigned i = 0; i < call->input_count; i++)
        varies |= graph->tensors[call->inputs[i]].varies;
    return call->kind->role == HONE_CALL_REDUCE ? varies & HONE_BY_ROW : varies;
}

static void drop_unread_calls(struct hone_fused_graph *graph)
{
    bool is_read[HONE_COUNT(graph->tensors)] = { false };
    size_t kept = 0;
    for (size_t c = 0; c < graph->call_count; c++)
        for (unsigned i = 0; i < graph->calls[c].input_count; i++)
            is_read[graph->calls[c].inputs[i]] = true;
    for (size_t c = 0; c < graph->call_count; c++)
        if (is_read[graph->calls[c].output] || graph->calls[c].kind->role != HONE_CALL_CONSTANT)
            graph->calls[kept++] = graph->calls[c];
    graph->call_count = kept;
}

void hone_fused_settle(struct hone_fused_graph *graph)
{
    drop_unread_calls(graph);
    for (size_t i = 0; i < graph->input_count; i++)
        graph->tensors[graph->memory[i]].varies = HONE_BY_ROW | HONE_BY_COL;
    for (struct hone_fused_call *call = graph->calls; call < graph->calls + graph->call_count; call++) {
        struct hone_fused_tensor *output = &graph->tensors[call->output];
        bool reduces = call->kind->role == HONE_CALL_REDUCE;
        for (unsigned i = 0; i < call->input_count; i++)
            call->pass = MAX(call->pass, graph->tensors[call->inputs[i]].pass);
        output->pass = call->pass + reduces;
        output->varies = varies_of(graph, call);
        if (reduces || call->kind->role == HONE_CALL_STORE)
            graph->pass_count = MAX(graph->pass_count, call->pass + 1);
    }
}

static enum hone_status check_store(const struct hone_fused_graph *graph, const struct hone_fused_call *store,
                                    struct hone_error *err)
{
    static const char *const indices[] = { NULL, "row", "column", "row and column" };
    static const enum hone_layout fitting[] = { HONE_SCALAR, HONE_COLUMN_VECTOR, HONE_ROW_VECTOR, HONE_ROW };
    const struct hone_fused_tensor *output = &graph->tensors[store->output];
    unsigned varies = varies_of(graph, store);
    if (!(varies & ~output->varies))
        return HONE_OK;
    return hone_refuse_at(err, graph->text, store->at,
                          "impossible broadcast: %s is a %s, but its value varies by %s; give it the layout %s",
                          output->name, hone_layout_names[output->config.layout], indices[varies],
                          hone_layout_names[fitting[varies]]);
}

enum hone_status hone_fused_bind(struct hone_fused_graph *graph, const struct hone_tensor *configs, int64_t rows,
                                 int64_t cols, struct hone_error *err)
{
    for (size_t i = 0; i < graph->memory_count; i++) {
        graph->tensors[graph->memory[i]].config = configs[i];
        graph->tensors[graph->memory[i]].varies = hone_layout_varies(configs[i].layout);
    }
    for (struct hone_fused_call *call = graph->calls; call < graph->calls + graph->call_count; call++) {
        enum hone_call_role role = call->kind->role;
        if (role == HONE_CALL_STORE)
            HONE_TRY(check_store(graph, call, err));
        else
            graph->tensors[call->output].varies = varies_of(graph, call);
        if (role == HONE_CALL_LOAD || role == HONE_CALL_BROADCAST)
            call->kind = hone_call_named(varies_of(graph, call) & HONE_BY_COL ? "load" : "broadcast");
        if (role == HONE_CALL_CONSTANT && call->kind->spelling[0])
            call->constant = (float)(call->kind == hone_call_named("rows") ? rows : cols);
    }
    return HONE_OK;
}

enum hone_status hone_fused_bind_problem(struct hone_fused_graph *graph, const struct hone_problem *problem,
                                         struct hone_error *err)
{
    struct hone_tensor configs[HONE_MAX_TENSORS];
    int64_t rows = 0, cols = 0;
    bool is_epilogue = !hone_problem_size(problem, "rows", &rows) || !hone_problem_size(problem, "cols", &cols);
    for (size_t i = 0; i < graph->memory_count; i++) {
        const char *name = graph->tensors[graph->memory[i]].name;
        configs[i] = (struct hone_tensor){ HONE_FP32, HONE_ROW };
        if (!(is_epilogue && i == 0) && !hone_problem_tensor(problem, name, &configs[i]))
            return hone_fail(err, HONE_INVALID, "%s has no tensor '%s'", problem->signature->op, name);
    }
    return hone_fused_bind(graph, configs, rows, cols, err);
}

const struct hone_fused_named *hone_fused_find_named(const char *subkind)
{
    const struct hone_fused_named *named = hone_fused_named;
    while (named->subkind && strcmp(named->subkind, subkind) != 0)
        named++;
    return named->subkind ? named : NULL;
}

struct hone_fused_graph *hone_fused_of_problem(const struct hone_problem *problem, struct hone_error *err)
{
    const struct hone_fused_named *named = hone_fused_find_named(problem->signature->subkind);
    const char *epilogue = cJSON_GetStringValue(hone_problem_attribute(problem, "epilogue"));
    const char *expr = named ? named->expr : cJSON_GetStringValue(hone_problem_attribute(problem, "expr"));
    struct hone_fused_graph *graph =
        epilogue ? hone_epilogue_parse(epilogue, err) : hone_fused_parse(expr ? expr : "", NULL, err);
    if (graph && hone_fused_bind_problem(graph, problem, err) == HONE_OK)
        return graph;
    free(graph);
    return NULL;
}

size_t hone_fused_widest_cast(const struct hone_fused_graph *graph)
{
    size_t widest = 1;
    for (size_t c = 0; c < graph->call_count; c++)
        for (size_t d = 0; d < HONE_DTYPE_COUNT; d++)
            if (strcmp(graph->calls[c].kind->name, hone_dtypes[d].name) == 0)
                widest = MAX(widest, hone_dtypes[d].size);
    return widest;
}

size_t hone_fused_lanes(const struct hone_fused_graph *graph, size_t bytes)
{
    size_t widest = hone_fused_widest_cast(graph);
    for (size_t i = 0; i < graph->memory_count; i++)
        widest = MAX(widest, hone_dtypes[graph->tensors[graph->memory[i]].config.dtype].size);
    return bytes / widest;
}

void hone_fused_pass_calls(const struct hone_fused_graph *graph, unsigned pass, bool runs[HONE_FUSED_MAX_CALLS])
{
    bool wanted[HONE_COUNT(graph->tensors)] = { false };
    for (size_t c = graph->call_count; c-- > 0;) {
        const struct hone_fused_call *call = &graph->calls[c];
        bool ends = call->kind->role == HONE_CALL_REDUCE || call->kind->role == HONE_CALL_STORE;
        runs[c] = ends ? call->pass == pass : wanted[call->output];
        for (unsigned i = 0; i < call->input_count && runs[c]; i++)
            wanted[call->inputs[i]] = true;
    }
}
