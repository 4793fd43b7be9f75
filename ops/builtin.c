#include "ops/builtin.h"

#include "core/source.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LAYERS 3

/* An operation is its files laid over one another. Within a subkind and back end, the first that suits a problem gives
 * its default. */
static const struct recipe {
    const char *directory, *layers[MAX_LAYERS];
} recipes[] = {
    { "ops/gemm", { "skinny" } },
    { "ops/gemm", { "direct" } },
    { "ops/gemm", { "packed" } },
    { "ops/gemm", { "tiled" } },
    { "ops/catlass", { "common", "basic" } },
    { "ops/catlass", { "common", "optimized", "pad_none" } },
    { "ops/catlass", { "common", "optimized", "pad_a" } },
    { "ops/catlass", { "common", "optimized", "pad_b" } },
    { "ops/catlass", { "common", "optimized", "pad_ab" } },
    { "ops/catlass", { "common", "groups", "grouped" } },
    { "ops/catlass", { "common", "groups", "grouped_slice_m" } },
    { "ops/catlass", { "common", "quant" } },
    { "ops/catlass", { "common", "gelu" } },
};

static const struct hone_operation *operations[HONE_COUNT(recipes)];

static char *read_embedded(const void *context, const char *path, struct hone_error *err)
{
    for (const struct hone_embedded_file *file = hone_embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return strdup(file->text);
    hone_error_set(err, HONE_NOT_FOUND, "%s is not embedded", path);
    return NULL;
}

/* Objects merge, with the layer's members last; the document's own lists grow; anything else is replaced. */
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

static enum hone_status assemble(const struct recipe *recipe, cJSON *document, struct hone_error *err)
{
    for (size_t i = 0; i < MAX_LAYERS && recipe->layers[i]; i++) {
        char path[256];
        snprintf(path, sizeof path, "%s/%s.json", recipe->directory, recipe->layers[i]);
        char *text = read_embedded(NULL, path, err);
        cJSON *layer = text ? hone_json_parse(text, strlen(text), err) : NULL;
        free(text);
        if (!layer)
            return hone_failure(err);
        lay_over(document, layer, true);
        cJSON_Delete(layer);
    }
    return hone_source_inline(document, recipe->directory, (struct hone_files){ read_embedded, NULL }, err);
}

static struct hone_operation *load(const struct recipe *recipe, struct hone_error *err)
{
    cJSON *document = cJSON_CreateObject();
    struct hone_operation *op = assemble(recipe, document, err) == HONE_OK ? hone_operation_parse(document, err) : NULL;
    cJSON_Delete(document);
    return op;
}

static void load_all(void)
{
    for (size_t i = 0; i < HONE_COUNT(recipes); i++) {
        struct hone_error err = { HONE_NOMEM, "out of memory" };
        struct hone_operation *op = load(&recipes[i], &err);
        if (!op) {
            fprintf(stderr, "built-in operation %zu, in %s, is broken: %s\n", i, recipes[i].directory, err.message);
            abort();
        }
        op->builtin = true;
        operations[i] = op;
    }
}

struct hone_builtins hone_builtins(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_all);
    return (struct hone_builtins){ operations, HONE_COUNT(operations) };
}

const struct hone_operation *hone_builtin_signature(const char *op, const char *backend)
{
    struct hone_builtins all = hone_builtins();
    for (size_t i = 0; i < all.count; i++)
        if (strcmp(all.items[i]->op, op) == 0 && (!backend || strcmp(all.items[i]->backend, backend) == 0))
            return all.items[i];
    return NULL;
}
