/* The buffers of a run: the program's own, checked, and the launcher's workspace. */
#include "client/library/launcher.h"

#include <string.h>
#include <sys/param.h>

static bool is_programs(const struct hone_argument *argument)
{
    return argument->kind <= HONE_ARGUMENT_INPUT_OUTPUT;
}

static enum hone_status unknown_buffer(const struct hone_answer *answer, const char *name, struct hone_error *err)
{
    const char *names[HONE_MAX_ARGS];
    size_t count = 0;
    for (size_t i = 0; i < answer->argument_count; i++)
        if (is_programs(&answer->arguments[i]))
            names[count++] = answer->arguments[i].name;
    return hone_fail(err, HONE_INVALID, "no input or output is called '%s'; %s", name,
                     hone_suggest(name, names, count).text);
}

/* The very spelling wins, for operations with names that differ only in case. -1 if there is none. */
static int position_of(const struct hone_answer *answer, const char *name)
{
    int found = -1;
    for (size_t i = 0; i < answer->argument_count; i++)
        if (is_programs(&answer->arguments[i]) && strcmp(answer->arguments[i].name, name) == 0)
            return (int)i;
    for (size_t i = 0; i < answer->argument_count; i++)
        if (is_programs(&answer->arguments[i]) && strcasecmp(answer->arguments[i].name, name) == 0)
            found = (int)i;
    return found;
}

static enum hone_status check(const struct hone_launcher *launcher, const struct hone_argument *argument, cl_mem memory,
                              uintptr_t *address, struct hone_error *err)
{
    size_t bytes = 0;
    cl_context context = NULL;
    cl_mem_flags flags = 0;
    void *host = NULL;
    if (!memory)
        return hone_fail(err, HONE_INVALID, "no buffer is given for %s", argument->name);
    clGetMemObjectInfo(memory, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL);
    clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof bytes, &bytes, NULL);
    clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (context != launcher->context)
        return hone_fail(err, HONE_INVALID, "the buffer for %s does not belong to the queue's context", argument->name);
    if (bytes < argument->bytes)
        return hone_fail(err, HONE_INVALID, "the buffer for %s has %zu bytes, but this shape needs %zu", argument->name,
                         bytes, argument->bytes);
    if (argument->kind != HONE_ARGUMENT_INPUT && flags & CL_MEM_READ_ONLY)
        return hone_fail(err, HONE_INVALID, "%s is written, but its buffer is CL_MEM_READ_ONLY", argument->name);
    if (argument->kind != HONE_ARGUMENT_OUTPUT && flags & CL_MEM_WRITE_ONLY)
        return hone_fail(err, HONE_INVALID, "%s is read, but its buffer is CL_MEM_WRITE_ONLY", argument->name);
    /* Only a CPU works on the program's own memory in place. Drivers align all else. */
    if (strcmp(launcher->info.type, "cpu") == 0)
        clGetMemObjectInfo(memory, CL_MEM_HOST_PTR, sizeof host, &host, NULL);
    *address = (uintptr_t)host;
    return HONE_OK;
}

enum hone_status hone_memories_pair(const struct hone_launcher *launcher, const struct hone_answer *answer,
                                    const struct hone_buffer *buffers, size_t count, struct hone_memories *memories,
                                    struct hone_error *err)
{
    *memories = (struct hone_memories){ 0 };
    for (size_t i = 0; buffers && i < count; i++) {
        const char *name = buffers[i].name ? buffers[i].name : "";
        int at = position_of(answer, name);
        if (at < 0)
            return unknown_buffer(answer, name, err);
        if (memories->items[at])
            return hone_fail(err, HONE_INVALID, "two buffers are given for %s", answer->arguments[at].name);
        memories->items[at] = buffers[i].memory;
    }
    for (size_t i = 0; i < answer->argument_count; i++)
        if (is_programs(&answer->arguments[i]))
            HONE_TRY(check(launcher, &answer->arguments[i], memories->items[i], &memories->addresses[i], err));
    return HONE_OK;
}

/* OpenCL keeps a released buffer for the runs that are still queued. */
static enum hone_status grow(struct hone_launcher *launcher, size_t slot, size_t bytes, struct hone_error *err)
{
    cl_int code;
    if (launcher->workspace[slot].bytes >= bytes)
        return HONE_OK;
    if (launcher->workspace[slot].memory)
        clReleaseMemObject(launcher->workspace[slot].memory);
    launcher->workspace[slot].memory = clCreateBuffer(launcher->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    launcher->workspace[slot].bytes = code == CL_SUCCESS ? bytes : 0;
    if (code != CL_SUCCESS)
        return hone_fail(err, HONE_DEVICE, "cannot allocate a workspace of %zu bytes: %s", bytes,
                         hone_opencl_error(code).text);
    return HONE_OK;
}

static enum hone_status place_views(const struct hone_answer *answer, size_t storage, cl_mem whole,
                                    struct hone_memories *memories, struct hone_error *err)
{
    for (size_t i = 0; i < answer->argument_count; i++) {
        const struct hone_argument *view = &answer->arguments[i];
        cl_buffer_region region = { view->offset, view->bytes };
        cl_int code = CL_SUCCESS;
        if (view->kind != HONE_ARGUMENT_WORKSPACE || view->storage != storage)
            continue;
        memories->items[i] =
            view->offset ? clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code) : whole;
        if (code != CL_SUCCESS)
            return hone_fail(err, HONE_DEVICE, "cannot place %s at %zu bytes into its storage: %s", view->name,
                             view->offset, hone_opencl_error(code).text);
        memories->views |= (uint64_t)(view->offset != 0) << i;
    }
    return HONE_OK;
}

/* The first storage of any operation takes the first slot, and so on, so operations share their memory. */
enum hone_status hone_memories_add_workspace(struct hone_launcher *launcher, const struct hone_answer *answer,
                                             struct hone_memories *memories, struct hone_error *err)
{
    const struct hone_argument *arguments = answer->arguments;
    for (size_t i = 0, slot = 0; i < answer->argument_count; i++) {
        size_t bytes = 0;
        if (arguments[i].kind != HONE_ARGUMENT_WORKSPACE || memories->items[i])
            continue;
        for (size_t j = i; j < answer->argument_count; j++)
            if (arguments[j].kind == HONE_ARGUMENT_WORKSPACE && arguments[j].storage == arguments[i].storage)
                bytes = MAX(bytes, arguments[j].offset + arguments[j].bytes);
        HONE_TRY(grow(launcher, slot, bytes, err));
        HONE_TRY(place_views(answer, arguments[i].storage, launcher->workspace[slot++].memory, memories, err));
    }
    return HONE_OK;
}

void hone_memories_clear(struct hone_memories *memories)
{
    for (size_t i = 0; memories->views; i++, memories->views >>= 1)
        if (memories->views & 1)
            clReleaseMemObject(memories->items[i]);
}
