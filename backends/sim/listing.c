#include "backends/sim/listing.h"

#include <stdarg.h>
#include <sys/param.h>

struct listing {
    FILE *file;
    const struct hone_sim_kernel *kernel;
    const struct hone_sim_program *program;
};

__attribute__((format(printf, 3, 4))) static void line(const struct listing *listing, int depth, const char *fmt, ...)
{
    va_list args;
    fprintf(listing->file, "%*s", 4 * depth, "");
    va_start(args, fmt);
    vfprintf(listing->file, fmt, args);
    va_end(args);
    fputc('\n', listing->file);
}

struct words {
    char text[4 * HONE_FUSED_MAX_NAME + 64];
};

static struct words operand(const struct listing *listing, struct hone_sim_operand operand)
{
    static const char *const indices[] = { "0", "row", "col", "row, col" };
    struct words words = { "" };
    if (operand.place == HONE_IN_MEMORY) {
        const struct hone_fused_tensor *tensor = listing->program->tensors[operand.index].source;
        hone_append(words.text, sizeof words.text, "ub.%s[%s]", tensor->name, indices[tensor->varies]);
    } else {
        hone_append(words.text, sizeof words.text, "%c%u", operand.place == HONE_IN_MASK ? 'm' : 'v', operand.index);
    }
    return words;
}

static void list_section(const struct listing *listing, int depth, const struct hone_section *section)
{
    for (const struct hone_instruction *each = section->first; each < section->end; each++) {
        const struct hone_fused_call *call = each->call;
        const char *name = listing->program->graph->tensors[call->output].name;
        struct words words = operand(listing, each->out);
        if (call->kind->role == HONE_CALL_CONSTANT)
            hone_append(words.text, sizeof words.text, ", %.7g", call->constant);
        for (unsigned i = 0; i < call->input_count; i++)
            hone_append(words.text, sizeof words.text, ", %s", operand(listing, each->in[i]).text);
        if (name[0] && each->out.place != HONE_IN_MEMORY)
            line(listing, depth, "%-13s %-24s // %s", call->kind->name, words.text, name);
        else
            line(listing, depth, "%-13s %s", call->kind->name, words.text);
    }
}

static void list_reductions(const struct listing *listing, int depth, const struct hone_pass *pass, bool folds,
                            const char *when)
{
    for (const struct hone_instruction *each = pass->loop.first; each < pass->loop.end; each++) {
        const struct hone_call_kind *kind = each->call->kind;
        if (kind->role == HONE_CALL_REDUCE && folds)
            line(listing, depth, "%-13s %s%s", "fold_lanes", operand(listing, each->out).text, when);
        else if (kind->role == HONE_CALL_REDUCE)
            line(listing, depth, "%-13s %s, %g%s", "constant", operand(listing, each->out).text, kind->identity, when);
    }
}

static void list_pass(const struct listing *listing, int depth, const struct hone_pass *pass, bool streams)
{
    const struct hone_sim_program *program = listing->program;
    list_section(listing, depth, &pass->row);
    if (hone_section_is_empty(&pass->loop))
        return;
    list_reductions(listing, depth, pass, false, streams ? ", in the first tile" : "");
    line(listing, depth,
         "for col in steps of %zu, unrolled by %zu, under a mask of the lanes that remain:", program->lanes,
         program->unroll);
    list_section(listing, depth + 1, &pass->loop);
    list_reductions(listing, depth, pass, true, streams ? ", in the last tile" : "");
}

static void list_copies(const struct listing *listing, int depth, unsigned tensors, bool stores)
{
    for (unsigned i = 0; i < listing->program->graph->memory_count; i++) {
        const struct hone_sim_tensor *tensor = &listing->program->tensors[i];
        const char *name = tensor->source->name;
        const char *when = !stores && hone_stays_in_ub(listing->kernel, tensor) ? ", once for each buffer" : "";
        if (tensors >> i & 1)
            line(listing, depth, stores ? "mte3: gm.%s <- ub.%s%s" : "mte2: ub.%s <- gm.%s%s", name, name, when);
    }
}

static void list_tile(const struct listing *listing, int depth, struct hone_program_run run, bool streams)
{
    const struct hone_sim_program *program = listing->program;
    struct hone_transfers transfers = hone_run_transfers(&run);
    list_copies(listing, depth, transfers.loads, false);
    line(listing, depth, "vector:");
    list_section(listing, depth + 1, &program->setup);
    line(listing, depth + 1, "for each row:");
    for (unsigned pass = run.first_pass; pass < run.end_pass; pass++)
        list_pass(listing, depth + 2, &program->passes[pass], streams);
    list_copies(listing, depth, transfers.stores, true);
}

static void list_storage(const struct listing *listing, size_t buffers)
{
    const struct hone_sim_program *program = listing->program;
    line(listing, 0, "\n// %s\n", program->graph->canonical);
    line(listing, 0, "registers: %zu lanes; %u vector, %u mask", program->lanes,
         program->register_counts[HONE_IN_VECTOR], program->register_counts[HONE_IN_MASK]);
    line(listing, 0, "ub: %s of %zu bytes, out of %zu", buffers == 1 ? "one buffer" : "two buffers",
         program->buffer_bytes, listing->kernel->chip->ub_bytes);
    for (size_t i = 0; i < program->graph->memory_count; i++) {
        const struct hone_sim_tensor *tensor = &program->tensors[i];
        line(listing, 1, "at %-7zu %s: %s[%zu][%zu]", tensor->offset, tensor->source->name,
             hone_dtypes[tensor->tile.tensor.dtype].name, tensor->tile.rows, tensor->tile.cols);
    }
    fputc('\n', listing->file);
}

void hone_sim_list(const struct hone_sim_kernel *kernel, FILE *file)
{
    const struct hone_sim_program *program = kernel->program;
    const struct hone_sweep *sweep = &kernel->sweep;
    const struct listing listing = { file, kernel, program };
    list_storage(&listing, hone_is_sweep(kernel) ? sweep->config.buffers : HONE_EPILOGUE_BUFFERS);
    if (hone_is_sweep(kernel))
        line(&listing, 0, "for each %s of the %zux%zu matrix (%zu in all, shared by %zu of the vector cores):",
             sweep->streams ? "row" : "tile", sweep->rows, sweep->cols, sweep->task_count, sweep->vector_cores);
    else
        line(&listing, 0, "for each tile of a block's product, on the core's two vector cores in turn:");
    if (!sweep->streams)
        list_tile(&listing, 1, (struct hone_program_run){ program, .end_pass = program->graph->pass_count }, false);
    for (unsigned pass = 0; sweep->streams && pass < program->graph->pass_count; pass++) {
        line(&listing, 1, "pass %u, for each tile of the row (%zu in all):", pass, hone_sweep_pass_tiles(kernel, pass));
        list_tile(&listing, 2, (struct hone_program_run){ program, pass, pass + 1, false, false }, true);
    }
}
