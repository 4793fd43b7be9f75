/* Runs what `hone emit` wrote, with no part of hone.
 *
 *   cc run_plan.c $(pkg-config --cflags --libs libcjson OpenCL) -o run_plan
 *   ./run_plan out/hone_gemm_basic.json A=a.bin B=b.bin C=c.bin
 *
 * Each NAME=FILE gives the raw elements of an input, or says where those of an output go. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <cJSON.h>
#include <err.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ARGS 64
#define MAX_DEVICES 64

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static const cJSON *args;
static cl_mem buffers[MAX_ARGS]; /* by position in `args` */

static void check(cl_int code, const char *what)
{
    if (code != CL_SUCCESS)
        errx(1, "%s: OpenCL error %d", what, code);
}

static const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static const char *text(const cJSON *object, const char *key)
{
    return cJSON_IsString(member(object, key)) ? member(object, key)->valuestring : "";
}

static size_t number(const cJSON *object, const char *key)
{
    return (size_t)cJSON_GetNumberValue(member(object, key));
}

static void *allocate(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    if (!memory)
        err(1, "%zu bytes", bytes);
    return memory;
}

static char *read_file(const char *path, size_t *bytes)
{
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (size < 0 || fseek(file, 0, SEEK_SET) != 0)
        err(1, "%s", path);
    char *content = allocate((size_t)size);
    *bytes = fread(content, 1, (size_t)size, file);
    fclose(file);
    return content;
}

/* `hex` over and over, to `bytes` bytes. */
static unsigned char *from_hex(const char *hex, size_t bytes)
{
    unsigned char *data = allocate(bytes);
    size_t length = strlen(hex) / 2;
    for (size_t i = 0; i < bytes; i++)
        data[i] =
            i < length ? (unsigned char)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16) : data[i - length];
    return data;
}

/* opencl:N counts the devices of all platforms. */
static void open_device(const char *id)
{
    cl_platform_id platforms[MAX_DEVICES];
    cl_device_id devices[MAX_DEVICES];
    cl_uint platform_count = 0, count = 0, found;
    cl_int code;
    check(clGetPlatformIDs(MAX_DEVICES, platforms, &platform_count), "listing platforms");
    for (cl_uint i = 0; i < platform_count && i < MAX_DEVICES && count < MAX_DEVICES; i++)
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, MAX_DEVICES - count, devices + count, &found) == 0)
            count += found;
    size_t index = strchr(id, ':') ? strtoul(strchr(id, ':') + 1, NULL, 10) : count;
    if (index >= count || index >= MAX_DEVICES)
        errx(1, "there is no device '%s'", id);
    device = devices[index];
    check(clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), platforms, NULL), "finding its platform");
    context = clCreateContext((cl_context_properties[]){ CL_CONTEXT_PLATFORM, (cl_context_properties)platforms[0], 0 },
                              1, &device, NULL, NULL, &code);
    check(code, "opening the device");
    queue = clCreateCommandQueue(context, device, 0, &code);
    check(code, "making a queue");
}

static cl_program build(const cJSON *plan, const char *directory)
{
    char path[8192];
    size_t bytes;
    cl_int code;
    snprintf(path, sizeof path, "%s/%s", directory, text(plan, "source"));
    char *source = read_file(path, &bytes);
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &code);
    check(code, path);
    free(source);
    if ((code = clBuildProgram(program, 1, &device, text(plan, "options"), NULL, NULL)) == CL_SUCCESS)
        return program;
    check(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes), "reading the build's log");
    char *log = allocate(bytes);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log, NULL);
    errx(1, "%s does not build (OpenCL error %d):\n%s", path, code, log);
}

/* A buffer argument is a view of a storage. */
static void make_buffers(const cJSON *plan)
{
    cl_mem storages[MAX_ARGS];
    const cJSON *item;
    cl_int code;
    size_t i = 0;
    cJSON_ArrayForEach (item, member(plan, "storages")) {
        storages[i++] = clCreateBuffer(context, CL_MEM_READ_WRITE, number(item, "bytes"), NULL, &code);
        check(code, "allocating");
    }
    i = 0;
    cJSON_ArrayForEach (item, args) {
        if (strcmp(text(item, "class"), "buffer") == 0) {
            cl_buffer_region view = { number(item, "offset_bytes"), number(item, "bytes") };
            buffers[i] =
                clCreateSubBuffer(storages[number(item, "storage")], 0, CL_BUFFER_CREATE_TYPE_REGION, &view, &code);
            check(code, text(item, "name"));
        }
        i++;
    }
}

static const char *file_of(const cJSON *arg, char **pairs)
{
    const char *name = text(arg, "name");
    for (; *pairs; pairs++)
        if (strncmp(*pairs, name, strlen(name)) == 0 && (*pairs)[strlen(name)] == '=')
            return *pairs + strlen(name) + 1;
    errx(2, "give %s=FILE", name);
}

static void upload(const cJSON *arg, cl_mem buffer, char **pairs)
{
    size_t bytes = number(arg, "bytes"), given = bytes;
    void *data = strstr(text(arg, "access"), "read") ? (void *)read_file(file_of(arg, pairs), &given)
                 : text(arg, "fill_hex")[0]          ? from_hex(text(arg, "fill_hex"), bytes)
                                                     : NULL;
    if (given != bytes)
        errx(2, "%s takes %zu bytes, but its file has %zu", text(arg, "name"), bytes, given);
    if (data)
        check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL), text(arg, "name"));
    free(data);
}

static void download(const cJSON *arg, cl_mem buffer, const char *path)
{
    size_t bytes = number(arg, "bytes");
    void *data = allocate(bytes);
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL), text(arg, "name"));
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, bytes, file) != bytes || fclose(file) != 0)
        err(1, "%s", path);
    free(data);
}

static void set_argument(cl_kernel kernel, cl_uint index, const char *name)
{
    const cJSON *arg = args->child;
    size_t position = 0;
    for (; strcmp(text(arg, "name"), name) != 0; arg = arg->next)
        position++;
    size_t bytes = number(arg, "bytes");
    void *value = text(arg, "hex")[0] ? from_hex(text(arg, "hex"), bytes) : NULL; /* Local memory has none. */
    check(buffers[position] ? clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[position])
                            : clSetKernelArg(kernel, index, bytes, value),
          name);
    free(value);
}

static cl_uint read_sizes(const cJSON *list, size_t sizes[3])
{
    const cJSON *size;
    cl_uint count = 0;
    cJSON_ArrayForEach (size, list)
        sizes[count++] = (size_t)size->valuedouble;
    return count;
}

static void enqueue(cl_program program, const cJSON *launch)
{
    const cJSON *name;
    size_t global[3], local[3];
    cl_uint index = 0, dims = read_sizes(member(launch, "global"), global);
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, text(launch, "kernel"), &code);
    check(code, text(launch, "kernel"));
    cJSON_ArrayForEach (name, member(launch, "args"))
        set_argument(kernel, index++, name->valuestring);
    check(clEnqueueNDRangeKernel(queue, kernel, dims, NULL, global,
                                 read_sizes(member(launch, "local"), local) ? local : NULL, 0, NULL, NULL),
          text(launch, "kernel"));
    clReleaseKernel(kernel);
}

int main(int argc, char **argv)
{
    const cJSON *item;
    size_t bytes, i = 0;
    if (argc < 2)
        errx(2, "usage: run_plan PLAN.json NAME=FILE...");
    char *content = read_file(argv[1], &bytes);
    cJSON *plan = cJSON_Parse(content);
    free(content);
    args = member(plan, "args");
    if (!args)
        errx(2, "%s is not a plan", argv[1]);

    open_device(text(member(plan, "answer"), "device"));
    cl_program program = build(plan, dirname(argv[1]));
    make_buffers(plan);
    cJSON_ArrayForEach (item, args)
        upload(item, buffers[i++], argv + 2);
    cJSON_ArrayForEach (item, member(plan, "launches"))
        enqueue(program, item);
    check(clFinish(queue), "running the kernels");
    i = 0;
    cJSON_ArrayForEach (item, args) {
        if (strstr(text(item, "access"), "write"))
            download(item, buffers[i], file_of(item, argv + 2));
        i++;
    }
    cJSON_Delete(plan);
    return 0;
}
