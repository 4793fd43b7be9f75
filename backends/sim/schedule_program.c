/* From a graph to a vector core's program: a register for each tensor, and each call as far out of the loops as it
 * can go. */
#include "backends/sim/program.h"

#include <stdlib.h>
#include <sys/param.h>

#define MOST_TENSORS (HONE_FUSED_MAX_CALLS + HONE_MAX_TENSORS)

enum level { EACH_TILE, EACH_ROW, EACH_REGISTER };

struct compiler {
    struct hone_sim_program *program;
    struct hone_instruction *next;
    struct hone_sim_operand operands[MOST_TENSORS];
};

static enum level level_of(const struct hone_fused_graph *graph, const struct hone_fused_call *call)
{
    const struct hone_fused_tensor *output = &graph->tensors[call->output];
    if (call->kind->role == HONE_CALL_REDUCE || output->varies & HONE_BY_COL)
        return EACH_REGISTER;
    return output->varies || call->pass > 0 || call->kind->role == HONE_CALL_STORE ? EACH_ROW : EACH_TILE;
}

static void declare_registers(struct compiler *compiler)
{
    const struct hone_fused_graph *graph = compiler->program->graph;
    for (unsigned i = 0; i < graph->memory_count; i++)
        compiler->operands[graph->memory[i]] = (struct hone_sim_operand){ HONE_IN_MEMORY, i };
    HONE_FOR_CALLS (call, graph) {
        enum hone_place place = graph->tensors[call->output].place;
        if (place != HONE_IN_MEMORY)
            compiler->operands[call->output] =
                (struct hone_sim_operand){ place, compiler->program->register_counts[place]++ };
    }
}

static void measure(struct hone_section *section)
{
    unsigned depths[MOST_TENSORS] = { 0 }, live = 0;
    const struct hone_instruction *last_reader[MOST_TENSORS] = { NULL };
    for (const struct hone_instruction *each = section->first; each < section->end; each++)
        for (unsigned i = 0; i < each->call->input_count; i++)
            last_reader[each->call->inputs[i]] = each;
    for (const struct hone_instruction *each = section->first; each < section->end; each++) {
        unsigned depth = 0;
        for (unsigned i = 0; i < each->call->input_count; i++) {
            unsigned input = each->call->inputs[i];
            depth = MAX(depth, depths[input]);
            if (last_reader[input] == each) {
                live -= depths[input] && each->in[i].place == HONE_IN_VECTOR;
                last_reader[input] = NULL;
            }
        }
        live += each->out.place == HONE_IN_VECTOR;
        depths[each->call->output] = depth + 1;
        section->calls[each->call->kind->cost]++;
        section->depth = MAX(section->depth, depth + 1);
        section->live = MAX(section->live, live);
    }
}

/* `runs` marks the calls to choose from; NULL stands for all. */
static struct hone_section gather(struct compiler *compiler, const bool *runs, enum level level)
{
    const struct hone_fused_graph *graph = compiler->program->graph;
    struct hone_section section = { .first = compiler->next };
    for (size_t c = 0; c < graph->call_count; c++) {
        const struct hone_fused_call *call = &graph->calls[c];
        if ((runs && !runs[c]) || level_of(graph, call) != level)
            continue;
        *compiler->next = (struct hone_instruction){ call, .out = compiler->operands[call->output] };
        for (unsigned i = 0; i < call->input_count; i++)
            compiler->next->in[i] = compiler->operands[call->inputs[i]];
        compiler->next++;
    }
    section.end = compiler->next;
    measure(&section);
    return section;
}

static void note_transfers(struct hone_pass *pass, const struct hone_section *section)
{
    for (const struct hone_instruction *each = section->first; each < section->end; each++) {
        if (each->out.place == HONE_IN_MEMORY)
            pass->stores |= 1U << each->out.index;
        else if (each->call->input_count && each->in[0].place == HONE_IN_MEMORY)
            pass->loads |= 1U << each->in[0].index;
    }
}

struct hone_sim_program *hone_program_compile(struct hone_fused_graph *graph, size_t unroll, struct hone_error *err)
{
    if (!graph)
        return NULL;
    struct hone_sim_program *program =
        calloc(1, sizeof *program + graph->call_count * graph->pass_count * sizeof *program->instructions);
    if (!program) {
        free(graph);
        (void)hone_no_memory(err);
        return NULL;
    }
    struct compiler compiler = { .program = program, .next = program->instructions };
    program->graph = graph;
    program->lanes = hone_fused_lanes(graph, HONE_REGISTER_BYTES);
    program->unroll = unroll;
    declare_registers(&compiler);
    program->setup = gather(&compiler, NULL, EACH_TILE);
    for (unsigned p = 0; p < graph->pass_count; p++) {
        struct hone_pass *pass = &program->passes[p];
        bool runs[HONE_FUSED_MAX_CALLS];
        hone_fused_pass_calls(graph, p, runs);
        pass->row = gather(&compiler, runs, EACH_ROW);
        pass->loop = gather(&compiler, runs, EACH_REGISTER);
        note_transfers(pass, &program->setup);
        note_transfers(pass, &pass->row);
        note_transfers(pass, &pass->loop);
    }
    return program;
}

void hone_program_free(struct hone_sim_program *program)
{
    if (program)
        free(program->graph);
    free(program);
}

/* ops/fused/sim.json adds up the same rooms in its constraint. */
void hone_program_place(struct hone_sim_program *program, size_t rows, size_t cols, struct hone_tile_shape shape)
{
    program->height = shape.height;
    program->width = shape.width;
    program->buffer_bytes = 0;
    for (size_t i = 0; i < program->graph->memory_count; i++) {
        const struct hone_fused_tensor *source = &program->graph->tensors[program->graph->memory[i]];
        bool by_row = source->varies & HONE_BY_ROW, by_col = source->varies & HONE_BY_COL;
        bool is_matrix = by_row && by_col && rows > 1;
        struct hone_tensor plain = { source->config.dtype, by_row && !by_col ? HONE_COLUMN : HONE_ROW };
        struct hone_matrix whole = { is_matrix ? source->config : plain, by_row ? rows : 1, by_col ? cols : 1 };
        struct hone_matrix tile = { plain, by_row ? shape.height : 1, by_col ? shape.width : 1 };
        size_t room = by_row && by_col ? shape.elements : roundup(tile.rows * tile.cols, HONE_UB_UNIT);
        program->tensors[i] = (struct hone_sim_tensor){ source, whole, tile, program->buffer_bytes };
        program->buffer_bytes += room * hone_dtypes[plain.dtype].size;
    }
}

struct hone_transfers hone_run_transfers(const struct hone_program_run *run)
{
    struct hone_transfers transfers = { 0, 0 };
    for (unsigned pass = run->first_pass; pass < run->end_pass; pass++) {
        transfers.loads |= run->program->passes[pass].loads;
        transfers.stores |= run->program->passes[pass].stores;
    }
    return transfers;
}
