#include "proto/formats/data_file.h"

#include "core/command.h"
#include "proto/blob.h"
#include "proto/formats/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static enum hone_status map(struct hone_data_file *file, int fd, struct hone_error *err)
{
    struct stat about;
    if (fstat(fd, &about) != 0 || !S_ISREG(about.st_mode))
        return hone_fail(err, HONE_INVALID, "not a regular file");
    if (about.st_size > HONE_MAX_BLOB_BYTES)
        return hone_fail(err, HONE_INVALID, "larger than the limit of %s",
                         hone_format_bytes((double)HONE_MAX_BLOB_BYTES).text);
    const void *data = about.st_size ? mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : "";
    if (data == MAP_FAILED)
        return hone_fail(err, HONE_IO, "%m");
    file->data = data;
    file->size = (size_t)about.st_size;
    file->executable = about.st_mode & S_IXUSR;
    return HONE_OK;
}

static enum hone_status skip_header(struct hone_data_file *file, struct hone_error *err)
{
    struct hone_npy npy;
    const char *dot = strrchr(file->path, '.');
    if (dot && strcasecmp(dot, ".npz") == 0)
        return hone_fail(err, HONE_INVALID, "an archive of arrays; save the one that is meant with numpy.save()");
    if (!hone_is_npy(file->data, file->size) && !(dot && strcasecmp(dot, ".npy") == 0))
        return HONE_OK;
    HONE_TRY(hone_npy_parse(file->data, file->size, &npy, err));
    file->typed = true;
    file->dtype = npy.dtype;
    file->header_size = npy.offset;
    file->data += npy.offset;
    file->size -= npy.offset;
    return HONE_OK;
}

static enum hone_status load(struct hone_data_file *file, bool elements, struct hone_error *err)
{
    int fd = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC); /* Opening a pipe must not wait. */
    if (fd < 0) {
        enum hone_status status = errno == ENOENT ? HONE_NOT_FOUND : HONE_INVALID;
        return hone_fail(err, status, "%m");
    }
    enum hone_status status = map(file, fd, err);
    close(fd);
    HONE_TRY(status);
    if (elements)
        HONE_TRY(skip_header(file, err));
    file->hash = hone_hash_bytes(file->data, file->size);
    return HONE_OK;
}

static enum hone_status add(struct hone_data_files *files, const char *directory, const char *name, bool elements,
                            struct hone_data_file **file, struct hone_error *err)
{
    char *path;
    bool as_written = name[0] == '/' || strcmp(directory, ".") == 0;
    if (!hone_grow(&files->items, files->count, sizeof *files->items) ||
        asprintf(&path, "%s%s%s", as_written ? "" : directory, as_written ? "" : "/", name) < 0)
        return hone_no_memory(err);
    *file = &files->items[files->count++];
    **file = (struct hone_data_file){ .path = path };
    HONE_TRY_IN(load(*file, elements, err), err, "%s", path);
    return HONE_OK;
}

enum hone_status hone_data_files_add(struct hone_data_files *files, const char *directory, const char *name,
                                     struct hone_data_file **file, struct hone_error *err)
{
    return add(files, directory, name, true, file, err);
}

enum hone_status hone_data_file_fits(const struct hone_data_file *file, enum hone_dtype dtype, double count,
                                     struct hone_error *err)
{
    const struct hone_dtype_info *info = &hone_dtypes[dtype];
    size_t held = file->size / info->size;
    if (file->typed && file->dtype != dtype)
        return hone_fail(err, HONE_INVALID, "%s holds %s, but the argument is %s; save a.astype('%s') instead",
                         file->path, hone_dtypes[file->dtype].name, info->name, info->alias);
    if (held == 0 || file->size % info->size != 0)
        return hone_fail(err, HONE_INVALID, "%s has %zu bytes, which are not one or more whole elements of %s",
                         file->path, file->size, info->name);
    if (count > 0 && (double)held != count)
        return hone_fail(err, HONE_INVALID, "%s holds %zu elements of %s, but the argument has %.0f", file->path, held,
                         info->name, count);
    return HONE_OK;
}

static enum hone_status gather_content(struct hone_data_files *files, cJSON *arg, size_t position, const char *field,
                                       const char *directory, struct hone_error *err)
{
    struct hone_data_file *file;
    cJSON *content = hone_json_get(arg, field);
    const char *name = hone_json_text(content, "file", NULL);
    if (!name)
        return HONE_OK;
    if (cJSON_GetArraySize(content) > 1)
        return hone_fail(err, HONE_INVALID, "'file' cannot be combined with other fields");
    HONE_TRY(hone_data_files_add(files, directory, name, &file, err));
    file->field = field;
    file->arg = position;
    cJSON_DeleteItemFromObjectCaseSensitive(content, "file");
    hone_json_put(content, "blob", cJSON_CreateString(file->hash.text));
    return HONE_OK;
}

/* The name without "." and empty steps, so that one file has one spelling. */
static enum hone_status plain_name(const char *name, char plain[PATH_MAX], struct hone_error *err)
{
    plain[0] = '\0';
    for (const char *at = name; *at; at += strspn(at, "/")) {
        size_t length = strcspn(at, "/");
        if (length == 0 || (length == 2 && strncmp(at, "..", 2) == 0))
            return hone_fail(err, HONE_INVALID,
                             "'%s' leads out of the operation file's folder; copy or link it there, and use a "
                             "relative name without '..'",
                             name);
        if (length > 1 || *at != '.')
            hone_append(plain, PATH_MAX, "%s%.*s", plain[0] ? "/" : "", (int)length, at);
        at += length;
    }
    return plain[0] ? HONE_OK : hone_fail(err, HONE_INVALID, "'%s' is not the name of a file", name);
}

static enum hone_status gather_listed(struct hone_data_files *files, cJSON *list, cJSON *item, const char *directory,
                                      struct hone_error *err)
{
    char name[PATH_MAX];
    struct hone_data_file *file;
    if (!cJSON_IsString(item))
        return cJSON_IsObject(item) ? HONE_OK : hone_fail(err, HONE_INVALID, "must be the name of a file");
    HONE_TRY(plain_name(item->valuestring, name, err));
    for (const cJSON *earlier = list->child; earlier != item; earlier = earlier->next)
        if (strcmp(hone_json_text(earlier, "name", ""), name) == 0)
            return hone_fail(err, HONE_INVALID, "'%s' is listed twice", name);
    HONE_TRY(add(files, directory, name, false, &file, err));
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "name", name);
    cJSON_AddStringToObject(entry, "blob", file->hash.text);
    cJSON_AddBoolToObject(entry, "executable", file->executable);
    return cJSON_ReplaceItemViaPointer(list, item, entry) ? HONE_OK : hone_no_memory(err);
}

enum hone_status hone_data_files_gather(struct hone_data_files *files, cJSON *document, const char *directory,
                                        struct hone_error *err)
{
    static const char *const fields[] = { "fill", "expect" };
    cJSON *arg, *list = hone_json_get(document, "files");
    size_t position = 0;
    cJSON_ArrayForEach (arg, hone_json_get(document, "args")) {
        for (size_t i = 0; i < HONE_COUNT(fields); i++)
            HONE_TRY_IN(gather_content(files, arg, position, fields[i], directory, err), err, "args[%zu] (%s): %s",
                        position, hone_json_text(arg, "name", "unnamed"), fields[i]);
        position++;
    }
    if (cJSON_GetArraySize(list) > HONE_MAX_COMMAND_FILES)
        return HONE_OK; /* The operation's parser refuses it. */
    for (int i = 0; cJSON_IsArray(list) && i < cJSON_GetArraySize(list); i++)
        HONE_TRY_IN(gather_listed(files, list, cJSON_GetArrayItem(list, i), directory, err), err, "files[%d]", i);
    return HONE_OK;
}

/* A size that depends on the shape is checked by the worker, for each problem. */
static enum hone_status check_argument(const struct hone_data_file *file, const struct hone_operation *op,
                                       struct hone_error *err)
{
    const struct hone_arg *arg = &op->args[file->arg];
    const cJSON *json = cJSON_GetArrayItem(hone_json_get(op->document, "args"), (int)file->arg);
    double count = hone_json_number(json, "size", 0) * (arg->lanes == 3 ? 4 : arg->lanes);
    if (!arg->dtype_of)
        return hone_data_file_fits(file, arg->dtype, count, err);
    const struct hone_tensor_choices *tensor = hone_operation_tensor(op, arg->dtype_of);
    for (size_t i = 0; i < tensor->count; i++)
        if (tensor->accepted[i].dtype != tensor->accepted[0].dtype)
            return hone_fail(err, HONE_INVALID, "%s has one dtype, but the tensor %s takes several", file->path,
                             tensor->name);
    return hone_data_file_fits(file, tensor->accepted[0].dtype, count, err);
}

enum hone_status hone_data_files_check(const struct hone_data_files *files, const struct hone_operation *op,
                                       struct hone_error *err)
{
    for (size_t i = 0; i < files->count; i++) {
        const struct hone_data_file *file = &files->items[i];
        if (file->field && file->arg < op->arg_count)
            HONE_TRY_IN(check_argument(file, op, err), err, "args[%zu] (%s): %s", file->arg, op->args[file->arg].name,
                        file->field);
    }
    return HONE_OK;
}

void hone_data_files_clear(struct hone_data_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        struct hone_data_file *file = &files->items[i];
        if (file->header_size + file->size > 0)
            munmap((void *)(file->data - file->header_size), file->header_size + file->size);
        free(file->path);
    }
    free(files->items);
    *files = (struct hone_data_files){ 0 };
}
