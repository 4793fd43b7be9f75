/* cuBLAS on the card that hone has, in its default mode: fp32 is true fp32 and not TF32, while fp16 and bf16 go to the
 * tensor cores, with sums in fp32. It is loaded at run time, so nothing of CUDA is needed to build. */
#include "tools/bench/contestants.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEVICE_UUID_KHR 0x106A
#define UUID_BYTES 16
#define COMPUTE_32F 68
#define DEFAULT_ALGORITHM (-1)

/* Each returns 0 or a code. Addresses on the card are passed as pointers. */
static struct {
    int (*cuInit)(unsigned flags);
    int (*cuDeviceGet)(int *device, int number);
    int (*cuDeviceGetUuid)(char *uuid, int device);
    int (*cuDevicePrimaryCtxRetain)(void **context, int device);
    int (*cuCtxSetCurrent)(void *context);
    int (*cuCtxSynchronize)(void);
    int (*cuMemAlloc_v2)(void **memory, size_t bytes);
    int (*cuMemFree_v2)(void *memory);
    int (*cuMemcpy)(void *to, const void *from, size_t bytes);
    int (*cublasCreate_v2)(void **handle);
    int (*cublasGetVersion_v2)(void *handle, int *version);
    int (*cublasSgemv_v2)(void *handle, int flip, int rows, int cols, const float *alpha, const void *a, int lda,
                          const void *x, int x_step, const float *beta, void *y, int y_step);
    int (*cublasGemmEx)(void *handle, int flip_a, int flip_b, int m, int n, int k, const float *alpha, const void *a,
                        int a_type, int lda, const void *b, int b_type, int ldb, const float *beta, void *c, int c_type,
                        int ldc, int compute_type, int algorithm);
} cuda;

#define FIND(library, name) (cuda.name = dlsym(library, #name))
#define CUDA(name, ...) check(cuda.name(__VA_ARGS__), #name, err)

static void *handle;
static void *a, *b, *c; /* the card's copies, for one race at a time */

static enum hone_status check(int code, const char *what, struct hone_error *err)
{
    return code == 0 ? HONE_OK : hone_fail(err, HONE_DEVICE, "%s gave error %d", what, code);
}

static enum hone_status load(struct hone_error *err)
{
    static const char *const versions[] = { "libcublas.so.13", "libcublas.so.12", "libcublas.so.11" };
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *blas = NULL;
    for (size_t i = 0; driver && !blas && i < HONE_COUNT(versions); i++)
        blas = dlopen(versions[i], RTLD_NOW);
    bool found = blas && FIND(driver, cuInit) && FIND(driver, cuDeviceGet) && FIND(driver, cuDeviceGetUuid) &&
                 FIND(driver, cuDevicePrimaryCtxRetain) && FIND(driver, cuCtxSetCurrent) &&
                 FIND(driver, cuCtxSynchronize) && FIND(driver, cuMemAlloc_v2) && FIND(driver, cuMemFree_v2) &&
                 FIND(driver, cuMemcpy) && FIND(blas, cublasCreate_v2) && FIND(blas, cublasGetVersion_v2) &&
                 FIND(blas, cublasSgemv_v2) && FIND(blas, cublasGemmEx);
    return found ? HONE_OK : hone_fail(err, HONE_NOT_FOUND, "%s", dlerror());
}

static enum hone_status find_card(const struct rig *rig, int *card, struct hone_error *err)
{
    char wanted[UUID_BYTES] = "", uuid[UUID_BYTES];
    clGetDeviceInfo(rig->id, DEVICE_UUID_KHR, sizeof wanted, wanted, NULL);
    HONE_TRY(CUDA(cuInit, 0));
    for (int number = 0; cuda.cuDeviceGet(card, number) == 0; number++)
        if (cuda.cuDeviceGetUuid(uuid, *card) == 0 && memcmp(uuid, wanted, sizeof uuid) == 0)
            return HONE_OK;
    return hone_fail(err, HONE_NOT_FOUND, "CUDA does not know %s", rig->device.name);
}

static enum hone_status open_cublas(const struct rig *rig, struct hone_error *err)
{
    int card, version;
    void *context;
    if (rig_is_cpu(rig))
        return hone_fail(err, HONE_UNSUPPORTED, "the device is not a GPU");
    HONE_TRY(load(err));
    HONE_TRY(find_card(rig, &card, err));
    HONE_TRY(CUDA(cuDevicePrimaryCtxRetain, &context, card));
    HONE_TRY(CUDA(cuCtxSetCurrent, context));
    HONE_TRY(CUDA(cublasCreate_v2, &handle));
    HONE_TRY(CUDA(cublasGetVersion_v2, handle, &version));
    printf("cuBLAS %d computes fp32 without TF32, and fp16 and bf16 on the tensor cores\n", version);
    return HONE_OK;
}

/* CUDA's number for a dtype; -1 for those that do not race. */
static int type_of(const struct tensor *tensor)
{
    return tensor->dtype == HONE_FP32 ? 0 : tensor->dtype == HONE_FP16 ? 2 : tensor->dtype == HONE_BF16 ? 14 : -1;
}

enum direction { TO_CUDA, FROM_CUDA };

/* Copies between a tensor's OpenCL buffer and CUDA's, through the host. */
static enum hone_status copy(const struct ring *ring, const struct tensor *tensor, void **memory,
                             enum direction direction, struct hone_error *err)
{
    cl_int code;
    size_t bytes = tensor->count * hone_dtypes[tensor->dtype].size;
    if (!*memory)
        HONE_TRY(CUDA(cuMemAlloc_v2, memory, bytes));
    void *host = malloc(bytes);
    if (!host)
        return hone_no_memory(err);
    enum hone_status status;
    if (direction == TO_CUDA) {
        code = clEnqueueReadBuffer(ring->rig->queue, tensor->memory, CL_TRUE, 0, bytes, host, 0, NULL, NULL);
        status = CUDA(cuMemcpy, *memory, host, bytes);
    } else {
        status = CUDA(cuMemcpy, host, *memory, bytes);
        code = clEnqueueWriteBuffer(ring->rig->queue, tensor->memory, CL_TRUE, 0, bytes, host, 0, NULL, NULL);
    }
    free(host);
    return status == HONE_OK ? rig_check(code, tensor->name, err) : status;
}

static void leave(const struct ring *ring)
{
    cuda.cuMemFree_v2(a);
    cuda.cuMemFree_v2(b);
    cuda.cuMemFree_v2(c);
    a = b = c = NULL;
}

static enum hone_status enter(const struct ring *ring, struct hone_error *err)
{
    const struct product *p = &ring->product;
    if (p->bias || type_of(p->a) < 0)
        return HONE_UNSUPPORTED;
    leave(ring); /* A race that fails is never left. */
    HONE_TRY(ring_spoil_output(ring, err));
    HONE_TRY(copy(ring, p->a, &a, TO_CUDA, err));
    HONE_TRY(copy(ring, p->b, &b, TO_CUDA, err));
    return copy(ring, ring->output, &c, TO_CUDA, err);
}

/* cuBLAS knows only column layout, in which a row-major C = A B is C' = B' A'. */
static enum hone_status call(const struct ring *ring, struct hone_error *err)
{
    static const float one = 1, zero = 0;
    const struct product *p = &ring->product;
    int in = type_of(p->a), out = type_of(ring->output);
    bool a_by_row = p->by_row != p->flip_a;
    if (p->n == 1 && p->a->dtype == HONE_FP32)
        return CUDA(cublasSgemv_v2, handle, a_by_row, a_by_row ? p->k : p->m, a_by_row ? p->m : p->k, &one, a, p->lda,
                    b, 1, &zero, c, 1);
    if (p->by_row)
        return CUDA(cublasGemmEx, handle, p->flip_b, p->flip_a, p->n, p->m, p->k, &one, b, in, p->ldb, a, in, p->lda,
                    &zero, c, out, p->ldc, COMPUTE_32F, DEFAULT_ALGORITHM);
    return CUDA(cublasGemmEx, handle, p->flip_a, p->flip_b, p->m, p->n, p->k, &one, a, in, p->lda, b, in, p->ldb, &zero,
                c, out, p->ldc, COMPUTE_32F, DEFAULT_ALGORITHM);
}

static enum hone_status wait_for_card(const struct ring *ring, struct hone_error *err)
{
    return check(cuda.cuCtxSynchronize(), "cuCtxSynchronize", err);
}

static enum hone_status fetch(const struct ring *ring, struct hone_error *err)
{
    HONE_TRY(copy(ring, ring->output, &c, FROM_CUDA, err));
    return ring_fetch_output(ring, err);
}

const struct contestant cublas_contestant = { "cuBLAS",     .open = open_cublas,   .enter = enter, .leave = leave,
                                              .call = call, .wait = wait_for_card, .fetch = fetch };
