#include "tools/bench/contestants.h"

#include "core/clock.h"
#include "core/random.h"
#include "ops/builtin.h"

#include <cblas.h>
#include <clblast_c.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { A, B, C };

static enum hone_status checked(cl_int code, const char *what, struct hone_error *err)
{
    return code == CL_SUCCESS ? HONE_OK : hone_fail(err, HONE_DEVICE, "%s: %s", what, hone_opencl_error(code).text);
}

static enum hone_status build(const struct ring *ring, const char *source, const char *options, const char *name,
                              cl_kernel *kernel, struct hone_error *err)
{
    cl_int code;
    cl_program program = clCreateProgramWithSource(ring->context, 1, &source, NULL, &code);
    HONE_TRY(checked(code, name, err));
    code = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    if (code == CL_SUCCESS)
        *kernel = clCreateKernel(program, name, &code);
    clReleaseProgram(program);
    return checked(code, name, err);
}

enum hone_status ring_open(struct ring *ring, const char *device, struct hone_error *err)
{
    cl_device_id id;
    cl_int code;
    HONE_TRY(hone_opencl_find(device, &id, &ring->device, err));
    ring->context = clCreateContext(NULL, 1, &id, NULL, NULL, &code);
    HONE_TRY(checked(code, "context", err));
    ring->queue = clCreateCommandQueue(ring->context, id, 0, &code);
    HONE_TRY(checked(code, "queue", err));
    return build(ring, "kernel void empty(void) {}", "", "empty", &ring->empty, err);
}

static enum hone_status allocate(struct ring *ring, struct hone_error *err)
{
    uint64_t random = 1;
    for (size_t s = 0; s < ring->plan.op->storage_count; s++) {
        size_t bytes = ring->plan.storages[s].bytes;
        cl_int code;
        if (s <= C && posix_memalign((void **)&ring->host[s], 128, bytes) != 0)
            return hone_no_memory(err);
        for (size_t i = 0; s <= C && i < bytes / sizeof(float); i++)
            ring->host[s][i] = (float)(2 * hone_random_unit(&random) - 1);
        ring->buffers[s] = clCreateBuffer(ring->context, s <= C ? CL_MEM_COPY_HOST_PTR : 0, bytes,
                                          s <= C ? ring->host[s] : NULL, &code);
        HONE_TRY(checked(code, "buffer", err));
    }
    return HONE_OK;
}

static enum hone_status build_launches(struct ring *ring, const char *source, struct hone_error *err)
{
    const struct hone_plan *plan = &ring->plan;
    for (size_t l = 0; l < plan->launch_count; l++) {
        const struct hone_launch *launch = plan->launches[l].launch;
        HONE_TRY(build(ring, source, plan->op->options, launch->kernel, &ring->kernels[l], err));
        for (cl_uint a = 0; a < launch->arg_count; a++) {
            const struct hone_arg *arg = &plan->op->args[launch->args[a]];
            const struct hone_plan_arg *resolved = &plan->args[launch->args[a]];
            cl_int code = arg->arg_class == HONE_ARG_BUFFER
                              ? clSetKernelArg(ring->kernels[l], a, sizeof(cl_mem), &ring->buffers[arg->storage])
                              : clSetKernelArg(ring->kernels[l], a, resolved->bytes,
                                               arg->arg_class == HONE_ARG_SCALAR ? resolved->value : NULL);
            HONE_TRY(checked(code, arg->name, err));
        }
    }
    return HONE_OK;
}

static enum hone_status verify(struct ring *ring, enum contestant who, struct hone_error *err)
{
    size_t count = (size_t)ring->m * (size_t)ring->n, wrong = 0;
    double seconds;
    cl_int code;
    HONE_TRY(checked(clEnqueueFillBuffer(ring->queue, ring->buffers[C], &(float){ 1e9F }, sizeof(float), 0,
                                         count * sizeof(float), 0, NULL, NULL),
                     "fill", err));
    HONE_TRY(ring_time(ring, who, 1, &seconds, err));
    float *got = clEnqueueMapBuffer(ring->queue, ring->buffers[C], CL_TRUE, CL_MAP_READ, 0, count * sizeof *got, 0,
                                    NULL, NULL, &code);
    HONE_TRY(checked(code, "map", err));
    for (size_t i = 0; i < count; i++)
        wrong += !(fabsf(got[i] - ring->host[C][i]) <= 1e-6F * (float)ring->k + 1e-5F);
    clEnqueueUnmapMemObject(ring->queue, ring->buffers[C], got, 0, NULL, NULL);
    return wrong ? hone_fail(err, HONE_DEVICE, "%s disagrees with OpenBLAS in %zu elements",
                             who == HONE ? "hone" : "CLBlast", wrong)
                 : HONE_OK;
}

enum hone_status ring_load(struct ring *ring, const cJSON *answer, struct hone_error *err)
{
    struct hone_builtins builtins = hone_builtins();
    struct hone_binding binding;
    const struct hone_operation *op = NULL;
    double seconds;
    for (size_t i = 0; i < builtins.count && !op; i++)
        if (strcmp(builtins.items[i]->name, hone_json_text(answer, "operation", "")) == 0)
            op = builtins.items[i];
    if (!op)
        return hone_fail(err, HONE_INVALID, "no winner: %s", hone_json_text(answer, "message", ""));
    HONE_TRY(hone_problem_parse(op, answer, &ring->problem, err));
    HONE_TRY(hone_bind(&binding, op, &ring->problem, &ring->device, err));
    HONE_TRY(hone_bind_config(&binding, hone_json_get(answer, "config"), err));
    HONE_TRY(hone_plan_make(&binding, &op->launches, &ring->plan, err));
    ring->m = (int)ring->problem.shape[0];
    ring->n = (int)ring->problem.shape[1];
    ring->k = (int)ring->problem.shape[2];
    for (int t = A; t <= C; t++)
        ring->by_row[t] = ring->problem.tensors[t].layout == HONE_ROW;
    HONE_TRY(allocate(ring, err));
    char *source = hone_plan_source(&binding, op->source, err);
    enum hone_status status = source ? build_launches(ring, source, err) : hone_failure(err);
    free(source);
    HONE_TRY(status);
    HONE_TRY(ring_time(ring, ring_admits(ring, SGEMV) ? SGEMV : SGEMM, 1, &seconds, err));
    HONE_TRY(verify(ring, HONE, err));
    return verify(ring, CLBLAST, err);
}

void ring_unload(struct ring *ring)
{
    for (size_t i = 0; i < HONE_MAX_LAUNCHES; i++)
        if (ring->kernels[i])
            clReleaseKernel(ring->kernels[i]);
    for (size_t i = 0; i < HONE_MAX_ARGS; i++)
        if (ring->buffers[i])
            clReleaseMemObject(ring->buffers[i]);
    for (int t = A; t <= C; t++)
        free(ring->host[t]);
    *ring =
        (struct ring){ .device = ring->device, .context = ring->context, .queue = ring->queue, .empty = ring->empty };
}

bool ring_admits(const struct ring *ring, enum contestant who)
{
    return who != SGEMV || ring->n == 1;
}

static cl_int launch_plan(const struct ring *ring)
{
    cl_int code = CL_SUCCESS;
    for (size_t l = 0; l < ring->plan.launch_count && code == CL_SUCCESS; l++) {
        const struct hone_plan_launch *launch = &ring->plan.launches[l];
        code = clEnqueueNDRangeKernel(ring->queue, ring->kernels[l], launch->launch->dims, NULL, launch->global,
                                      launch->local[0] ? launch->local : NULL, 0, NULL, NULL);
    }
    return code;
}

/* BLAS has one order for the call, which C sets; an input in the other order is a transpose. */
static cl_int call(struct ring *ring, enum contestant who)
{
    int m = ring->m, n = ring->n, k = ring->k;
    const bool *by_row = ring->by_row;
    int lda = by_row[A] ? k : m, ldb = by_row[B] ? n : k, ldc = by_row[C] ? n : m;
    bool flip_a = by_row[A] != by_row[C], flip_b = by_row[B] != by_row[C];
    size_t groups = (size_t)ring->device.compute_units;
    switch (who) {
    case SGEMM:
        cblas_sgemm(by_row[C] ? CblasRowMajor : CblasColMajor, flip_a ? CblasTrans : CblasNoTrans,
                    flip_b ? CblasTrans : CblasNoTrans, m, n, k, 1, ring->host[A], lda, ring->host[B], ldb, 0,
                    ring->host[C], ldc);
        return CL_SUCCESS;
    case SGEMV:
        cblas_sgemv(by_row[A] ? CblasRowMajor : CblasColMajor, CblasNoTrans, m, k, 1, ring->host[A], lda, ring->host[B],
                    1, 0, ring->host[C], 1);
        return CL_SUCCESS;
    case CLBLAST:
        if (n == 1)
            return CLBlastSgemv(by_row[A] ? CLBlastLayoutRowMajor : CLBlastLayoutColMajor, CLBlastTransposeNo, m, k, 1,
                                ring->buffers[A], 0, lda, ring->buffers[B], 0, 1, 0, ring->buffers[C], 0, 1,
                                &ring->queue, NULL);
        return CLBlastSgemm(by_row[C] ? CLBlastLayoutRowMajor : CLBlastLayoutColMajor,
                            flip_a ? CLBlastTransposeYes : CLBlastTransposeNo,
                            flip_b ? CLBlastTransposeYes : CLBlastTransposeNo, m, n, k, 1, ring->buffers[A], 0, lda,
                            ring->buffers[B], 0, ldb, 0, ring->buffers[C], 0, ldc, &ring->queue, NULL);
    case EMPTY_LAUNCH:
        return clEnqueueNDRangeKernel(ring->queue, ring->empty, 1, NULL, &groups, &(size_t){ 1 }, 0, NULL, NULL);
    default:
        return launch_plan(ring);
    }
}

enum hone_status ring_time(struct ring *ring, enum contestant who, long calls, double *seconds, struct hone_error *err)
{
    double start = hone_now();
    for (long i = 0; i < calls; i++)
        HONE_TRY(checked(call(ring, who), "call", err));
    HONE_TRY(checked(clFinish(ring->queue), "finish", err));
    *seconds = (hone_now() - start) / (double)calls;
    return HONE_OK;
}
