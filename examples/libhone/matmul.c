/* Multiplies two matrices with hone's best GEMM for their shape, and checks the product.
 *
 *     cc matmul.c -o matmul $(PKG_CONFIG_PATH=../../build pkg-config --cflags --libs hone OpenCL)
 *     export LD_LIBRARY_PATH=../../build
 *     ./matmul 300 200 100       # with what is known
 *     ./matmul 300 200 100 20    # after trying 20 configs
 */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <CL/cl.h>
#include <hone.h>
#include <stdio.h>
#include <stdlib.h>

static struct hone_fault fault = { .message = "OpenCL failed, or memory ran out" };

static void need(bool success)
{
    if (!success) {
        fprintf(stderr, "matmul: %s\n", fault.message);
        exit(1);
    }
}

static void tune(struct hone_client *client, long m, long n, long k, long trials)
{
    char request[256];
    snprintf(request, sizeof request,
             "{\"op\": \"gemm\", \"device\": \"opencl:0\", \"trials\": %ld,"
             " \"problems\": [{\"shape\": {\"m\": %ld, \"n\": %ld, \"k\": %ld}}]}",
             trials, m, n, k);
    int64_t job = hone_submit(client, request, &fault);
    need(job && hone_wait(client, job, -1, &fault));
}

static void describe(struct hone_client *client, const struct hone_query *gemm, const int64_t *sizes)
{
    static const char *const matches[] = { "exact", "bucket", "nearest", "default" };
    const struct hone_answer *answer = hone_look_up(gemm, sizes, &fault);
    /* On a machine where hone has never run, the daemon must list the devices once. */
    if (!answer && hone_call(client, "devices", NULL, NULL))
        answer = hone_look_up(gemm, sizes, &fault);
    need(answer);
    printf("%s: %s %s\n", matches[answer->match], answer->operation, answer->config_json);
    hone_answer_release(answer);
}

/* Small integers, so that the product is exact in any order of summation. */
static float *make_matrix(long count)
{
    float *matrix = malloc((size_t)count * sizeof *matrix);
    need(matrix);
    for (long i = 0; i < count; i++)
        matrix[i] = (float)((i * i + count) % 11 - 5);
    return matrix;
}

static cl_mem upload(cl_context context, float *matrix, long count)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, (size_t)count * sizeof *matrix, matrix, NULL);
    need(buffer);
    return buffer;
}

static void multiply(const struct hone_query *gemm, long m, long n, long k, float *a, float *b, float *c)
{
    cl_platform_id platform;
    cl_device_id device = NULL;
    need(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS &&
         clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    cl_context_properties properties[] = { CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0 };
    cl_context context = clCreateContext(properties, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    struct hone_buffer buffers[] = {
        { "A", upload(context, a, m * k) },
        { "B", upload(context, b, k * n) },
        { "C", upload(context, c, m * n) },
    };

    /* A real program keeps the launcher, and with it the built kernels. */
    struct hone_launcher *launcher = hone_launcher_open(queue, &fault);
    need(launcher && hone_enqueue(launcher, gemm, (int64_t[]){ m, n, k }, buffers, 3, NULL, &fault));
    need(clEnqueueReadBuffer(queue, buffers[2].memory, CL_TRUE, 0, (size_t)(m * n) * sizeof *c, c, 0, NULL, NULL) ==
         CL_SUCCESS);
    hone_launcher_close(launcher);

    for (int i = 0; i < 3; i++)
        clReleaseMemObject(buffers[i].memory);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

static long count_wrong(long m, long n, long k, const float *a, const float *b, const float *c)
{
    long wrong = 0;
    for (long at = 0; at < m * n; at++) {
        float sum = 0;
        for (long i = 0; i < k; i++)
            sum += a[at / n * k + i] * b[i * n + at % n];
        wrong += c[at] != sum;
    }
    return wrong;
}

int main(int argc, char **argv)
{
    if (argc != 4 && argc != 5) {
        fprintf(stderr, "usage: matmul M N K [TRIALS]\n");
        return 2;
    }
    long m = strtol(argv[1], NULL, 10), n = strtol(argv[2], NULL, 10), k = strtol(argv[3], NULL, 10);
    struct hone_client *client = hone_open(NULL, &fault);
    need(client);
    struct hone_query *gemm = hone_prepare(client, "gemm", "m n k", "{\"device\": \"opencl:0\"}", &fault);
    need(gemm);
    if (argc == 5)
        tune(client, m, n, k, strtol(argv[4], NULL, 10));
    describe(client, gemm, (int64_t[]){ m, n, k });

    float *a = make_matrix(m * k), *b = make_matrix(k * n), *c = make_matrix(m * n);
    multiply(gemm, m, n, k, a, b, c);
    long wrong = count_wrong(m, n, k, a, b, c);
    printf("%ld of %ld elements are right\n", m * n - wrong, m * n);

    free(a);
    free(b);
    free(c);
    hone_query_release(gemm);
    hone_close(client);
    return wrong != 0;
}
