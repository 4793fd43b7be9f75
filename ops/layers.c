#include "ops/layers.h"

#include "core/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The text of a path such as "ops/elements.cl", or NULL. */
static const char *embedded_text(const char *path)
{
    for (const struct hone_embedded_file *file = hone_embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file->text;
    return NULL;
}

static char *read_embedded(const void *context, const char *path, struct hone_error *err)
{
    const char *up = strstr(path, "/../"), *folder = up ? memrchr(path, '/', (size_t)(up - path)) : NULL;
    char direct[256];
    if (folder)
        snprintf(direct, sizeof direct, "%.*s%s", (int)(folder - path), path, up + strlen("/.."));
    const char *text = embedded_text(folder ? direct : path);
    if (!text)
        hone_error_set(err, HONE_NOT_FOUND, "%s is not embedded", path);
    return text ? strdup(text) : NULL;
}

static void lay_over(cJSON *base, const cJSON *layer, bool top)
{
    const cJSON *member, *item;
    cJSON_ArrayForEach (member, layer) {
        cJSON *under = hone_json_get(base, member->string);
        if (cJSON_IsObject(under) && cJSON_IsObject(member)) {
            lay_over(under, member, false);
        } else if (top && cJSON_IsArray(under)) {
            cJSON_ArrayForEach (item, member)
                cJSON_AddItemToArray(under, cJSON_Duplicate(item, true));
        } else {
            cJSON_DeleteItemFromObjectCaseSensitive(base, member->string);
            hone_json_put_copy(base, member->string, member);
        }
    }
}

enum hone_status hone_layers_assemble(cJSON *document, const char *directory, const char *recipe,
                                      struct hone_error *err)
{
    for (size_t length; *(recipe += strspn(recipe, " ")); recipe += length) {
        char path[256];
        length = strcspn(recipe, " ");
        snprintf(path, sizeof path, "%s/%.*s.json", directory, (int)length, recipe);
        char *text = read_embedded(NULL, path, err);
        cJSON *layer = text ? hone_json_parse(text, strlen(text), err) : NULL;
        free(text);
        if (!layer)
            return hone_failure(err);
        lay_over(document, layer, true);
        cJSON_Delete(layer);
    }
    return hone_source_inline(document, directory, (struct hone_files){ read_embedded, NULL }, err);
}
