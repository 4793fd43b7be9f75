#include "ops/fused/keeping.h"

struct hone_keeping hone_plan_keeping(const struct hone_fused_graph *graph)
{
    struct hone_keeping keeping = { .count = 0 };
    bool runs[HONE_FUSED_MAX_CALLS], is_costly[HONE_FUSED_MAX_TENSORS] = { false };
    for (unsigned pass = graph->pass_count; pass-- > 0;) {
        hone_fused_pass_calls(graph, pass, runs);
        HONE_FOR_CALLS (call, graph)
            if (runs[call - graph->calls])
                keeping.first_pass[call->output] = pass;
    }
    HONE_FOR_CALLS (call, graph) {
        bool costs = call->kind->cost == HONE_COST_DIVIDE || call->kind->cost == HONE_COST_TRANSCENDENTAL;
        for (const unsigned *input = call->inputs; input < call->inputs + call->input_count; input++) {
            bool is_earlier = keeping.first_pass[*input] < keeping.first_pass[call->output];
            if (is_earlier && is_costly[*input] && !keeping.slot[*input] &&
                graph->tensors[*input].place == HONE_IN_VECTOR)
                keeping.slot[*input] = ++keeping.count;
            costs |= is_costly[*input] && !is_earlier;
        }
        is_costly[call->output] = costs && graph->tensors[call->output].varies & HONE_BY_COL;
    }
    return keeping;
}
