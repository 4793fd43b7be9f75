/* A core is a process and each of its pipes a thread. Every name comes from our own tables or is a chip's, which has
 * only letters, digits, - and _, so nothing needs escaping. */
#include "backends/sim/trace.h"

#include "backends/sim/timing_model.h"

#include <math.h>

#define MOST_SPANS 30000
#define TRACK_COUNT (HONE_UNIT_COUNT * HONE_PIPE_COUNT)

struct trace {
    FILE *file;
    size_t spans_per_core;
    struct {
        size_t spans;
        bool named[TRACK_COUNT];
        double rest_from[TRACK_COUNT], rest_to[TRACK_COUNT]; /* covers the spans that were left out */
    } cores[HONE_MAX_CORES];
};

static void name_track(struct trace *trace, size_t core, unsigned track)
{
    unsigned unit = track / HONE_PIPE_COUNT;
    if (trace->cores[core].named[track])
        return;
    trace->cores[core].named[track] = true;
    fprintf(trace->file, ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%zu,\"tid\":%u,\"args\":{\"name\":\"",
            core + 1, (unsigned)core * TRACK_COUNT + track + HONE_MAX_CORES + 1);
    if (unit)
        fprintf(trace->file, "vector core %u: ", unit - 1);
    fprintf(trace->file, "%s\"}}", hone_pipe_names[track % HONE_PIPE_COUNT]);
}

/* Both ends are rounded to whole ns, since Perfetto drops a span that overlaps its neighbour. */
static void write_span(struct trace *trace, const struct hone_span *span)
{
    unsigned track = span->unit * HONE_PIPE_COUNT + span->pipe;
    double start = round(span->start_ns + 1e-3), end = round(span->start_ns + span->ns - 1e-3);
    name_track(trace, span->core, track);
    fprintf(trace->file, ",\n{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%zu,\"tid\":%u,\"ts\":%.3f,\"dur\":%.3f", span->name,
            span->core + 1, (unsigned)span->core * TRACK_COUNT + track + HONE_MAX_CORES + 1, start / 1e3,
            MAX(0, end - start) / 1e3);
    if (span->step)
        fprintf(trace->file, ",\"args\":{\"rows\":%zu,\"cols\":%zu}", span->step->rows, span->step->cols);
    fputc('}', trace->file);
}

static void take_span(void *context, const struct hone_span *span)
{
    struct trace *trace = context;
    unsigned track = span->unit * HONE_PIPE_COUNT + span->pipe;
    if (trace->cores[span->core].spans++ < trace->spans_per_core) {
        write_span(trace, span);
        return;
    }
    if (trace->cores[span->core].rest_to[track] == 0)
        trace->cores[span->core].rest_from[track] = span->start_ns;
    trace->cores[span->core].rest_to[track] = span->start_ns + span->ns;
}

static void finish_core(struct trace *trace, size_t core, const char *chip)
{
    if (!trace->cores[core].spans)
        return;
    fprintf(trace->file,
            ",\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%zu,\"args\":{\"name\":\"simulated %s, core %zu\"}}",
            core + 1, chip, core);
    for (unsigned track = 0; track < TRACK_COUNT; track++) {
        double from = trace->cores[core].rest_from[track], to = trace->cores[core].rest_to[track];
        if (to > 0)
            write_span(trace, &(struct hone_span){ "the rest, not drawn", core, track / HONE_PIPE_COUNT,
                                                   track % HONE_PIPE_COUNT, from, to - from, NULL });
    }
}

static void describe_config(const struct hone_sim_kernel *kernel, FILE *file)
{
    const struct hone_tiling *tiling = &kernel->tiling;
    const struct hone_sweep *sweep = &kernel->sweep;
    if (hone_is_sweep(kernel))
        fprintf(file, "\"shape\":\"%zux%zu\",\"tile\":\"%zux%zu\",\"buffers\":%zu,\"vector_cores\":%zu", sweep->rows,
                sweep->cols, kernel->program->height, kernel->program->width, sweep->config.buffers,
                sweep->vector_cores);
    else
        fprintf(file, "\"shape\":\"%zux%zux%zu\",\"tile\":\"%zux%zux%zu\",\"l0_k\":%zu,\"swizzle\":\"%zux%zu\"",
                kernel->gemm.m, kernel->gemm.n, kernel->gemm.k, tiling->l1_m, tiling->l1_n, tiling->l1_k, tiling->l0_k,
                tiling->swizzle_offset, tiling->swizzle_dir);
}

void hone_sim_trace(const struct hone_sim_kernel *kernel, FILE *file)
{
    const struct hone_chip *chip = kernel->chip;
    size_t working = hone_is_sweep(kernel) ? howmany(kernel->sweep.vector_cores, HONE_VECTORS_PER_CORE)
                                           : MIN(chip->cores, kernel->block_count);
    struct trace trace = { .file = file, .spans_per_core = MOST_SPANS / working };
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"name\":\"process_labels\",\"pid\":1,\"args\":{\"labels\":\"simulated\"}}",
          file);
    struct hone_timing timing = hone_sim_time_spans(kernel, &(struct hone_span_sink){ take_span, &trace });
    for (size_t core = 0; core < chip->cores; core++)
        finish_core(&trace, core, chip->name);
    fprintf(file, "\n],\"otherData\":{\"simulated\":true,\"device\":\"sim:%s\",\"kernel\":\"%s\",", chip->name,
            kernel->native->name);
    describe_config(kernel, file);
    fprintf(file, ",\"time_ns\":%.0f,\"bottleneck\":\"%s\"}}\n", timing.ns, hone_pipe_names[timing.bottleneck]);
}
