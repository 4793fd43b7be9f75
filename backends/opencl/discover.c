/* Finds and describes the devices of every platform. */
#include "backends/opencl/driver.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_PLATFORMS 64
#define MAX_DEVICES 64
#define REMEDY "install your device's OpenCL driver, or one for the CPU such as Debian's pocl-opencl-icd"

struct devices {
    cl_device_id ids[MAX_DEVICES];
    cl_uint count;
};

static enum hone_status discover(struct devices *devices, struct hone_error *err)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    cl_int code = clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
    if (code != CL_SUCCESS && code != CL_PLATFORM_NOT_FOUND_KHR)
        return hone_fail(err, HONE_UNSUPPORTED, "cannot list the OpenCL platforms: %s", hone_opencl_error(code).text);
    if (code != CL_SUCCESS || platform_count == 0)
        return hone_fail(err, HONE_UNSUPPORTED, "no OpenCL platform is installed (%s); " REMEDY,
                         code != CL_SUCCESS ? hone_opencl_error(code).text : "the loader lists none");

    cl_int failure = CL_SUCCESS; /* One broken driver must not hide the others' devices. */
    devices->count = 0;
    for (cl_uint i = 0; i < platform_count && i < MAX_PLATFORMS && devices->count < MAX_DEVICES; i++) {
        cl_uint found = 0, room = MAX_DEVICES - devices->count;
        code = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, room, devices->ids + devices->count, &found);
        if (code == CL_SUCCESS)
            devices->count += found < room ? found : room;
        else if (code != CL_DEVICE_NOT_FOUND)
            failure = code;
    }
    if (devices->count == 0 && failure != CL_SUCCESS)
        return hone_fail(err, HONE_UNSUPPORTED, "an OpenCL driver cannot list its devices (%s); see what `clinfo` says",
                         hone_opencl_error(failure).text);
    if (devices->count == 0)
        return hone_fail(err, HONE_UNSUPPORTED,
                         "no installed OpenCL platform has a device that this user may open; see what `clinfo` says, "
                         "or " REMEDY);
    return HONE_OK;
}

/* Some drivers pad their strings with spaces. */
static void append_trimmed(char *buffer, size_t size, const char *text)
{
    text += strspn(text, " ");
    int length = (int)strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    hone_append(buffer, size, "%.*s", length < 180 ? length : 180, text);
}

/* A driver gives nothing of a string unless there is room for all of it. */
static void append_text(cl_device_id device, cl_device_info what, char *buffer, size_t size)
{
    size_t length = 0;
    clGetDeviceInfo(device, what, 0, NULL, &length);
    char *text = calloc(length + 1, 1);
    if (text && clGetDeviceInfo(device, what, length, text, NULL) == CL_SUCCESS)
        append_trimmed(buffer, size, text);
    free(text);
}

cl_platform_id hone_opencl_platform(cl_device_id device)
{
    cl_platform_id platform = NULL;
    clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
    return platform;
}

static void append_platform_version(cl_device_id device, char *buffer, size_t size)
{
    size_t length = 0;
    cl_platform_id platform = hone_opencl_platform(device);
    clGetPlatformInfo(platform, CL_PLATFORM_VERSION, 0, NULL, &length);
    char *text = calloc(length + 1, 1);
    if (text && clGetPlatformInfo(platform, CL_PLATFORM_VERSION, length, text, NULL) == CL_SUCCESS)
        append_trimmed(buffer, size, text);
    free(text);
}

/* For any of OpenCL's unsigned types. 0 if the driver does not say. */
static int64_t number(cl_device_id device, cl_device_info what)
{
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value = { .wide = 0 };
    size_t size = 0;
    clGetDeviceInfo(device, what, sizeof value, &value, &size);
    return size == sizeof value.narrow ? value.narrow : (int64_t)value.wide;
}

static void write_fingerprint(cl_device_id device, char *buffer, size_t size)
{
    struct hone_driver_settings settings = hone_driver_settings();
    append_platform_version(device, buffer, size);
    hone_append(buffer, size, "; driver ");
    append_text(device, CL_DRIVER_VERSION, buffer, size);
    if (settings.text[0])
        hone_append(buffer, size, "; %s", settings.text);
}

static void describe(cl_device_id device, cl_uint index, struct hone_device_info *info)
{
    int64_t type = number(device, CL_DEVICE_TYPE);
    *info = (struct hone_device_info){
        .backend = "opencl",
        .compute_units = number(device, CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_work_group_size = number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .local_mem_size = number(device, CL_DEVICE_LOCAL_MEM_SIZE),
        .vector_width = number(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
        .memory_size = number(device, CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_buffer_size = number(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .nvidia_capability = 10 * number(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
                             number(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV),
    };
    snprintf(info->id, sizeof info->id, "opencl:%u", index);
    snprintf(info->type, sizeof info->type, "%s",
             type & CL_DEVICE_TYPE_GPU   ? "gpu"
             : type & CL_DEVICE_TYPE_CPU ? "cpu"
                                         : "accelerator");
    append_text(device, CL_DEVICE_VENDOR, info->vendor, sizeof info->vendor);
    append_text(device, CL_DEVICE_NAME, info->name, sizeof info->name);
    write_fingerprint(device, info->fingerprint, sizeof info->fingerprint);
}

enum hone_status hone_opencl_list(cJSON *list, struct hone_error *err)
{
    struct devices devices;
    HONE_TRY(discover(&devices, err));
    for (cl_uint i = 0; i < devices.count; i++) {
        struct hone_device_info info;
        describe(devices.ids[i], i, &info);
        cJSON_AddItemToArray(list, hone_device_to_json(&info));
    }
    return HONE_OK;
}

enum hone_status hone_opencl_find(const char *id, cl_device_id *device, struct hone_device_info *info,
                                  struct hone_error *err)
{
    struct devices devices;
    char known[768] = "";
    HONE_TRY(discover(&devices, err));
    for (cl_uint i = 0; i < devices.count; i++) {
        *device = devices.ids[i];
        describe(*device, i, info);
        if (strcmp(id, info->id) == 0)
            return HONE_OK;
        hone_append(known, sizeof known, "%s%s (%s)", i ? ", " : "", info->id, info->name);
    }
    return hone_fail(err, HONE_INVALID, "unknown device '%s'; this machine has %s", id, known);
}

/* The platform's version says which functions exist, and the loader calls a missing one through a null pointer. */
enum hone_status hone_opencl_check_usable(cl_device_id device, const struct hone_device_info *info,
                                          struct hone_error *err)
{
    static const struct {
        cl_device_info what;
        const char *lack;
    } needs[] = {
        { CL_DEVICE_AVAILABLE, "its driver says that it is not available" },
        { CL_DEVICE_COMPILER_AVAILABLE, "its driver has no compiler" },
        { CL_DEVICE_ENDIAN_LITTLE, "it is big-endian" },
    };
    char version[sizeof "OpenCL 1.1 "] = "";
    append_platform_version(device, version, sizeof version);
    version[strlen("OpenCL ") + strcspn(version + strlen("OpenCL "), " ")] = '\0';
    if (strcmp(version, "OpenCL 1.0") == 0 || strcmp(version, "OpenCL 1.1") == 0)
        return hone_fail(err, HONE_DEVICE, "cannot use %s (%s): its driver has %s, and hone needs 1.2 or later",
                         info->id, info->name, version);
    for (size_t i = 0; i < HONE_COUNT(needs); i++) {
        cl_bool met = CL_TRUE;
        if (clGetDeviceInfo(device, needs[i].what, sizeof met, &met, NULL) == CL_SUCCESS && !met)
            return hone_fail(err, HONE_DEVICE, "cannot use %s (%s): %s", info->id, info->name, needs[i].lack);
    }
    return HONE_OK;
}
