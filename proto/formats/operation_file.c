#include "proto/formats/operation_file.h"

#include "proto/formats/text_file.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *read_source(const void *context, const char *path, struct hone_error *err)
{
    return hone_text_file_read(path, HONE_MAX_SOURCE_BYTES, err);
}

static void name_after_file(cJSON *document, const char *path)
{
    char stem[NAME_MAX + 1];
    const char *slash = strrchr(path, '/');
    snprintf(stem, sizeof stem, "%s", slash ? slash + 1 : path);
    char *dot = strrchr(stem, '.');
    if (dot && dot != stem)
        *dot = '\0';
    hone_json_put(document, "name", cJSON_CreateString(stem));
}

/* An operation that states its language is parsed as a space alone. */
static void leave_kernel_out(cJSON *document)
{
    cJSON_DeleteItemFromObjectCaseSensitive(document, "files");
    if (!hone_json_get(document, "command") && !hone_json_get(document, "language"))
        hone_json_put(document, "language", cJSON_CreateString("OpenCL"));
}

static enum hone_status resolve(cJSON *document, const char *path, struct hone_t1_context context,
                                struct hone_error *err)
{
    if (!cJSON_IsObject(document))
        return hone_fail(err, HONE_INVALID, "an operation file must hold a JSON object");
    if (!hone_json_get(document, "name"))
        name_after_file(document, path);
    if (context.space_only) {
        leave_kernel_out(document);
        return HONE_OK;
    }
    HONE_TRY(hone_source_inline(document, context.directory, context.sources, err));
    return hone_data_files_gather(context.data, document, context.directory, err);
}

/* Sending mends text that is not UTF-8, which can make two names or values one. */
static struct hone_operation *parse_as_sent(const cJSON *document, struct hone_error *err)
{
    size_t length;
    char *text = hone_json_print(document, &length);
    cJSON *sent = text ? hone_json_parse_own(text, length, err) : NULL;
    if (!text)
        (void)hone_no_memory(err);
    free(text);
    struct hone_operation *op =
        sent && hone_json_check_plain(sent, err) == HONE_OK ? hone_operation_parse(sent, err) : NULL;
    cJSON_Delete(sent);
    return op;
}

static struct hone_operation *parse_own(cJSON *document, const char *path, struct hone_t1_context context,
                                        struct hone_error *err)
{
    struct hone_operation *op = resolve(document, path, context, err) == HONE_OK ? parse_as_sent(document, err) : NULL;
    if (!op || hone_data_files_check(context.data, op, err) == HONE_OK)
        return op;
    hone_operation_free(op);
    return NULL;
}

static struct hone_operation *parse_t1(cJSON *json, struct hone_t1_context context, struct hone_error *err)
{
    cJSON *document = hone_t1_convert(json, context, err);
    struct hone_operation *op = document ? parse_as_sent(document, err) : NULL;
    if (document && !op)
        hone_error_prefix(err, "once converted from T1");
    cJSON_Delete(document);
    return op;
}

static struct hone_operation *read_file(const char *path, bool space_only, struct hone_operation_extras *extras,
                                        struct hone_error *err)
{
    char copy[PATH_MAX];
    char *text = hone_text_file_read(path, HONE_MAX_SOURCE_BYTES, err);
    if (!text)
        return NULL;
    snprintf(copy, sizeof copy, "%s", path);
    struct hone_t1_context context = {
        dirname(copy), { .read = read_source }, space_only, &extras->data, &extras->job
    };
    struct hone_operation *op = NULL;
    cJSON *json = hone_json_parse(text, strlen(text), err);
    if (json && hone_json_check_plain(json, err) == HONE_OK)
        op = hone_is_t1(json) ? parse_t1(json, context, err) : parse_own(json, path, context, err);
    if (!op)
        hone_error_prefix(err, "%s", path);
    cJSON_Delete(json);
    free(text);
    return op;
}

struct hone_operation *hone_operation_file_read_all(const char *path, struct hone_operation_extras *extras,
                                                    struct hone_error *err)
{
    return read_file(path, false, extras, err);
}

struct hone_operation *hone_operation_file_read_space(const char *path, struct hone_error *err)
{
    return read_file(path, true, &(struct hone_operation_extras){ 0 }, err);
}
