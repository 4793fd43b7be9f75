#include "backends/sim/registers.h"

#include <sys/param.h>

struct core {
    struct hone_registers *registers;
    const struct hone_sim_program *program;
    unsigned char *buffer;
    size_t row, col; /* in the tile, of the first lane */
    size_t active;   /* the mask: this many lanes, from the first */
};

static double *lanes_of(const struct core *core, struct hone_sim_operand operand)
{
    return (operand.place == HONE_IN_MASK ? core->registers->masks : core->registers->vectors)[operand.index];
}

static void fill(double *lanes, size_t count, double value)
{
    for (size_t i = 0; i < count; i++)
        lanes[i] = value;
}

static void round_to_fp32(double *lanes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        lanes[i] = (float)lanes[i];
}

/* A tensor that is the same along a row moves under a mask of one lane. */
static void move(const struct core *core, struct hone_sim_operand memory, double *lanes, bool stores)
{
    const struct hone_sim_tensor *tensor = &core->program->tensors[memory.index];
    bool by_row = tensor->source->varies & HONE_BY_ROW, by_col = tensor->source->varies & HONE_BY_COL;
    size_t at = (by_row ? core->row * tensor->tile.cols : 0) + (by_col ? core->col : 0);
    size_t count = by_col ? core->active : 1;
    if (stores) {
        hone_dtype_store(tensor->tile.tensor.dtype, core->buffer + tensor->offset, at, count, lanes);
        return;
    }
    hone_dtype_load(tensor->tile.tensor.dtype, core->buffer + tensor->offset, at, count, lanes);
    round_to_fp32(lanes, count);
    fill(lanes + count, core->active - count, lanes[0]);
}

static void compute(const struct hone_call_kind *kind, size_t count, const double *const *in, double *out)
{
    kind->host(count, in, out);
    round_to_fp32(out, count);
}

static void execute(const struct core *core, const struct hone_instruction *instruction)
{
    const struct hone_fused_call *call = instruction->call;
    const double *in[HONE_CALL_MAX_INPUTS] = { NULL };
    double *out = lanes_of(core, instruction->out);
    for (unsigned i = 0; i < call->input_count; i++)
        in[i] = lanes_of(core, instruction->in[i]);
    switch (call->kind->role) {
    case HONE_CALL_LOAD:
    case HONE_CALL_BROADCAST:
        move(core, instruction->in[0], out, false);
        break;
    case HONE_CALL_STORE:
        move(core, instruction->out, lanes_of(core, instruction->in[0]), true);
        break;
    case HONE_CALL_CONSTANT:
        fill(out, core->active, call->constant);
        break;
    case HONE_CALL_REDUCE:
        compute(call->kind, core->active, (const double *[]){ out, in[0] }, out);
        break;
    default:
        compute(call->kind, core->active, in, out);
    }
}

static void run_section(struct core *core, const struct hone_section *section, size_t col, size_t active)
{
    core->col = col;
    core->active = active;
    for (const struct hone_instruction *each = section->first; each < section->end; each++)
        execute(core, each);
}

/* The upper half of the lanes into the lower, until one is left, which all then take. */
static void fold(const struct hone_call_kind *kind, double *lanes, size_t count)
{
    for (size_t left = count; left > 1; left -= left / 2)
        compute(kind, left / 2, (const double *[]){ lanes, lanes + left - left / 2 }, lanes);
    fill(lanes, count, lanes[0]);
}

static void run_pass(struct core *core, const struct hone_program_run *run, const struct hone_pass *pass, size_t cols,
                     size_t used)
{
    const struct hone_section *loop = &pass->loop;
    size_t lanes = core->program->lanes;
    run_section(core, &pass->row, 0, used);
    for (const struct hone_instruction *each = loop->first; run->starts_row && each < loop->end; each++)
        if (each->call->kind->role == HONE_CALL_REDUCE)
            fill(lanes_of(core, each->out), used, each->call->kind->identity);
    for (size_t col = 0; col < cols; col += lanes)
        run_section(core, loop, col, MIN(lanes, cols - col));
    for (const struct hone_instruction *each = loop->first; run->ends_row && each < loop->end; each++)
        if (each->call->kind->role == HONE_CALL_REDUCE)
            fold(each->call->kind, lanes_of(core, each->out), used);
}

void hone_registers_run(struct hone_registers *registers, const struct hone_program_run *run, void *buffer, size_t rows,
                        size_t cols)
{
    const struct hone_sim_program *program = run->program;
    struct core core = { registers, program, buffer, 0, 0, 0 };
    /* No tile of these rows reaches the other lanes, so the host is spared them. */
    size_t used = MIN(program->lanes, run->starts_row && run->ends_row ? cols : program->width);
    run_section(&core, &program->setup, 0, used);
    for (core.row = 0; core.row < rows; core.row++)
        for (unsigned pass = run->first_pass; pass < run->end_pass; pass++)
            run_pass(&core, run, &program->passes[pass], cols, used);
}
