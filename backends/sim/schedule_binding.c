/* From a bound config to its kernel: a sweep, or a GEMM with or without an epilogue's program. */
#include "backends/sim/schedule_stages.h"

#include <stdlib.h>
#include <string.h>

#define EPILOGUE_UNROLL 4

static enum hone_status read_params(const struct hone_binding *config, const char *const *names, size_t count,
                                    size_t *values, struct hone_error *err)
{
    for (size_t i = 0, at; i < count; i++) {
        int64_t value;
        HONE_TRY(hone_operation_param(config->op, names[i], &at, err));
        if (!hone_value_to_integer(config->slots[HONE_SLOT_PARAMS + at], &value) || value < 0)
            return hone_fail(err, HONE_UNSUPPORTED, "%s must be a whole number, and not negative", names[i]);
        values[i] = (size_t)value;
    }
    return HONE_OK;
}

static enum hone_status resolve_sweep(const struct hone_binding *config, struct hone_sim_kernel *kernel,
                                      struct hone_error *err)
{
    size_t values[HONE_COUNT(hone_sweep_names)];
    int64_t rows, cols;
    HONE_TRY(read_params(config, hone_sweep_names, HONE_COUNT(values), values, err));
    if (!hone_problem_size(config->problem, "rows", &rows) || !hone_problem_size(config->problem, "cols", &cols))
        return hone_fail(err, HONE_UNSUPPORTED, "the native kernel '%s' needs the sizes rows and cols",
                         HONE_FUSED_NATIVE);
    return hone_sweep_resolve(kernel->chip, hone_fused_of_problem(config->problem, err), (size_t)rows, (size_t)cols,
                              (struct hone_sweep_config){ values[0], values[1], values[2], values[3] }, kernel, err);
}

/* The more inputs it has, the fewer rows a vector core takes at a time. */
static enum hone_status fit_epilogue(struct hone_sim_kernel *kernel, struct hone_error *err)
{
    struct hone_sim_program *program = kernel->program;
    size_t width = roundup(kernel->tiling.l1_n, HONE_UB_UNIT);
    program->graph->tensors[program->graph->memory[0]].config.dtype = kernel->accumulator;
    for (; kernel->vector_rows; kernel->vector_rows /= 2) {
        hone_program_place(program, kernel->gemm.m, kernel->gemm.n,
                           (struct hone_tile_shape){ kernel->vector_rows, width, kernel->vector_rows * width });
        if (HONE_EPILOGUE_BUFFERS * program->buffer_bytes <= kernel->chip->ub_bytes)
            return HONE_OK;
    }
    return hone_fail(err, HONE_UNSUPPORTED,
                     "one row of the epilogue with l1_n=%zu does not fit UB: it needs %zu bytes, and %s has %zu",
                     kernel->tiling.l1_n, HONE_EPILOGUE_BUFFERS * program->buffer_bytes, kernel->chip->name,
                     kernel->chip->ub_bytes);
}

static enum hone_status add_epilogue(const struct hone_problem *problem, struct hone_sim_kernel *kernel,
                                     struct hone_error *err)
{
    if (kernel->epilogue != HONE_EPILOGUE_NONE)
        return hone_fail(err, HONE_UNSUPPORTED, "the native kernel '%s' has an epilogue of its own",
                         kernel->native->name);
    kernel->epilogue = HONE_EPILOGUE_PROGRAM;
    kernel->product_tile_bytes =
        kernel->tiling.l1_m * kernel->tiling.l1_n * hone_dtypes[kernel->accumulator].size * kernel->chip->cores * 2;
    kernel->program = hone_program_compile(hone_fused_of_problem(problem, err), EPILOGUE_UNROLL, err);
    return kernel->program ? fit_epilogue(kernel, err) : hone_failure(err);
}

static enum hone_status resolve_gemm(const struct hone_binding *config, struct hone_sim_kernel *kernel,
                                     struct hone_error *err)
{
    size_t values[HONE_COUNT(hone_tiling_names)];
    HONE_TRY(read_params(config, hone_tiling_names, HONE_COUNT(values), values, err));
    HONE_TRY(hone_gemm_read(config->problem, &kernel->gemm, err));
    struct hone_tiling tiling = { values[0], values[1], values[2], values[3], values[4], values[5] };
    struct hone_gemm gemm = kernel->gemm;
    HONE_TRY(hone_sim_resolve(kernel->chip, config->op->native, &gemm, tiling, kernel, err));
    return hone_gemm_has_epilogue(config->problem) ? add_epilogue(config->problem, kernel, err) : HONE_OK;
}

enum hone_status hone_sim_resolve_binding(const struct hone_chip *chip, const struct hone_binding *config,
                                          struct hone_sim_kernel *kernel, struct hone_error *err)
{
    *kernel = (struct hone_sim_kernel){ .chip = chip };
    if (!config->op->native)
        return hone_fail(err, HONE_UNSUPPORTED, "%s names no native kernel", config->op->name);
    return (strcmp(config->op->native, HONE_FUSED_NATIVE) == 0 ? resolve_sweep : resolve_gemm)(config, kernel, err);
}

void hone_sim_kernel_clear(struct hone_sim_kernel *kernel)
{
    hone_gemm_clear(&kernel->gemm);
    hone_program_free(kernel->program);
    kernel->program = NULL;
}
