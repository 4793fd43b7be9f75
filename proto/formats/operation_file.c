#include "proto/formats/operation_file.h"

#include "core/source.h"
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

static struct hone_operation *resolve(cJSON *document, const char *path, struct hone_error *err)
{
    char copy[PATH_MAX];
    if (!cJSON_IsObject(document)) {
        hone_error_set(err, HONE_INVALID, "an operation file must hold a JSON object");
        return NULL;
    }
    if (!hone_json_get(document, "name"))
        name_after_file(document, path);
    snprintf(copy, sizeof copy, "%s", path);
    if (hone_source_inline(document, dirname(copy), (struct hone_files){ .read = read_source }, err) != HONE_OK)
        return NULL;
    return hone_operation_parse(document, err);
}

struct hone_operation *hone_operation_file_read(const char *path, struct hone_error *err)
{
    char *text = hone_text_file_read(path, HONE_MAX_SOURCE_BYTES, err);
    if (!text)
        return NULL;
    cJSON *document = hone_json_parse(text, strlen(text), err);
    struct hone_operation *op = document ? resolve(document, path, err) : NULL;
    if (!op)
        hone_error_prefix(err, "%s", path);
    cJSON_Delete(document);
    free(text);
    return op;
}

struct hone_operation *hone_operation_file_read_space(const char *path, struct hone_error *err)
{
    return hone_operation_file_read(path, err);
}
