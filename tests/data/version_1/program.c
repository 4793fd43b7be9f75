/* A program of version 1 that uses every function and structure of hone.h. Never edit it: docs/stability.md says why.
 * It runs in a HONE_HOME that holds hone.db and no daemon, and prints nothing that depends on the machine. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include "hone.h"

#include <CL/cl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ON_SIMULATOR "{\"device\": \"sim:910b2\"}"
#define SIZES(...) ((const int64_t[]){ __VA_ARGS__ })

static struct hone_fault fault;

static void need(bool success, const char *what)
{
    if (!success) {
        fprintf(stderr, "%s failed: %s\n", what, fault.message);
        exit(1);
    }
}

static const struct hone_answer *show(struct hone_client *client, const char *op, const char *names, const char *more,
                                      const int64_t *sizes, const char *parameter)
{
    struct hone_query *query = hone_prepare(client, op, names, more, &fault);
    need(query, "hone_prepare");
    const struct hone_answer *answer = hone_look_up(query, sizes, &fault);
    need(answer, "hone_look_up");
    hone_query_release(query);
    const struct hone_setting *setting = hone_answer_setting(answer, parameter);
    need(setting && strstr(answer->config_json, parameter) && strstr(answer->json, "\"match\""), parameter);
    printf("%s on %s: match %d at %g, %s with %s=%s (%g), %.0f ns, key %d %" PRIx64 "\n", op, answer->device,
           (int)answer->match, answer->distance, answer->operation, setting->name, setting->text, setting->number,
           answer->time_ns, answer->has_tiling_key, answer->tiling_key);
    return answer;
}

/* Which config is lent may change. */
static void show_borrowed(struct hone_client *client)
{
    struct hone_query *query = hone_prepare(client, "gemm", "m n k", ON_SIMULATOR, &fault);
    const struct hone_answer *answer = query ? hone_look_up(query, SIZES(512, 512, 1024), &fault) : NULL;
    need(answer, "hone_look_up");
    printf("borrowed: match %d at %g\n", (int)answer->match, answer->distance);
    hone_answer_release(answer);
    hone_query_release(query);
}

static void show_plan(const struct hone_answer *answer)
{
    need(strstr(answer->source, "void scale") && answer->build_options && answer->specialisation_key, "the plan");
    printf("  stale %d\n", answer->stale);
    for (size_t i = 0; i < answer->setting_count; i++)
        printf("  setting %s=%s\n", answer->settings[i].name, answer->settings[i].text);
    for (size_t i = 0; i < answer->argument_count; i++) {
        const struct hone_argument *argument = &answer->arguments[i];
        bool is_scalar = argument->kind == HONE_ARGUMENT_SCALAR;
        printf("  argument %s: %s, kind %d, %zu bytes at %zu+%zu, aligned to %zu, value %d of %zu bytes\n",
               argument->name, argument->dtype, (int)argument->kind, argument->bytes, argument->storage,
               argument->offset, argument->alignment, is_scalar ? *(const int32_t *)argument->value : 0,
               argument->value_bytes);
    }
    for (size_t i = 0; i < answer->launch_count; i++) {
        const struct hone_kernel_launch *launch = &answer->launches[i];
        printf("  launch %s: %u dimension, %zu by %zu, %zu arguments from %zu\n", launch->kernel, launch->dimensions,
               launch->global[0], launch->local[0], launch->argument_count, launch->arguments[0]);
    }
}

/* With no daemon, opencl:0 is the device that the store was made on. */
static void look_up(void)
{
    struct hone_client *client = hone_open(NULL, &fault);
    need(client, "hone_open");
    hone_answer_release(show(client, "gemm", "m n k", ON_SIMULATOR, SIZES(256, 512, 1024), "l1_m"));
    hone_answer_release(show(client, "gemm", "m n k", ON_SIMULATOR, SIZES(32, 64, 64), "l1_m"));
    show_borrowed(client);
    hone_answer_release(show(client, "gemm", "m n k", "{\"device\": \"opencl:0\"}", SIZES(64, 64, 64), "MR"));
    const struct hone_answer *answer = show(client, "scale", "n", NULL, SIZES(4096), "GROUP");
    struct hone_query *unknown = hone_prepare(client, "nothing", "n", NULL, &fault);
    need(unknown && !hone_look_up(unknown, SIZES(1), &fault) && fault.message[0], "a fault");
    printf("fault %d\n", fault.code);
    hone_query_release(unknown);
    hone_close(client);
    show_plan(answer);
    hone_answer_release(answer);
}

static void run_jobs(struct hone_client *client)
{
    char hash[33];
    need(hone_upload(client, "abc", 3, hash, &fault), "hone_upload");
    printf("blob %s\n", hash);
    int64_t job = hone_submit(client,
                              "{\"op\": \"gemm\", \"device\": \"sim:910b4\", \"trials\": 2,"
                              " \"problems\": [{\"shape\": {\"m\": 64, \"n\": 64, \"k\": 64}}]}",
                              &fault);
    const char *report = job ? hone_wait(client, job, -1, &fault) : NULL;
    need(report && strstr(report, "\"done\""), "a job");
    need(hone_cancel(client, job, &fault), "hone_cancel");
    const char *status = hone_call(client, "status", NULL, &fault);
    need(status && strstr(status, "\"protocol\""), "hone_call");
    need(!hone_wait(client, job + 1, -1, &fault), "a fault");
    printf("job %" PRId64 ", then fault %d\n", job, fault.code);
}

static void launch(struct hone_client *client)
{
    static float numbers[4096];
    cl_platform_id platform;
    cl_device_id device;
    cl_event done = NULL;
    need(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS &&
             clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS,
         "OpenCL");
    for (int i = 0; i < 4096; i++)
        numbers[i] = (float)i;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    struct hone_buffer buffers[] = {
        { "x", clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL) },
        { "y", clCreateBuffer(context, 0, sizeof numbers, NULL, NULL) },
    };
    struct hone_query *query = hone_prepare(client, "scale", "n", NULL, &fault);
    struct hone_launcher *launcher = hone_launcher_open(queue, &fault);
    need(query && launcher && hone_enqueue(launcher, query, SIZES(4096), buffers, 2, &done, &fault), "hone_enqueue");
    need(clEnqueueReadBuffer(queue, buffers[1].memory, CL_TRUE, 0, sizeof numbers, numbers, 1, &done, NULL) ==
             CL_SUCCESS,
         "OpenCL");
    printf("scaled: %g %g %g\n", numbers[0], numbers[1], numbers[4095]);
    hone_launcher_close(launcher);
    hone_query_release(query);
    clReleaseEvent(done);
    clReleaseMemObject(buffers[0].memory);
    clReleaseMemObject(buffers[1].memory);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

int main(void)
{
    look_up();
    struct hone_client *client = hone_connect(&fault);
    need(client && hone_call(client, "devices", NULL, &fault), "hone_connect");
    run_jobs(client);
    launch(client);
    hone_close(client);
    return 0;
}
