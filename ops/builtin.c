#include "ops/builtin.h"

#include "core/source.h"

#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Within a subkind, the first that suits a problem gives its default. */
static const char *const paths[] = {
    "ops/gemm/skinny.json",
    "ops/gemm/direct.json",
    "ops/gemm/packed.json",
    "ops/gemm/tiled.json",
};

static const struct hone_operation *operations[HONE_COUNT(paths)];

static char *read_embedded(const void *context, const char *path, struct hone_error *err)
{
    for (const struct hone_embedded_file *file = hone_embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return strdup(file->text);
    hone_error_set(err, HONE_NOT_FOUND, "%s is not embedded", path);
    return NULL;
}

static struct hone_operation *load(const char *path, struct hone_error *err)
{
    char directory[256];
    struct hone_operation *op = NULL;
    char *text = read_embedded(NULL, path, err);
    cJSON *document = text ? hone_json_parse(text, strlen(text), err) : NULL;
    snprintf(directory, sizeof directory, "%s", path);
    if (document &&
        hone_source_inline(document, dirname(directory), (struct hone_files){ read_embedded, NULL }, err) == HONE_OK)
        op = hone_operation_parse(document, err);
    cJSON_Delete(document);
    free(text);
    return op;
}

static void load_all(void)
{
    for (size_t i = 0; i < HONE_COUNT(paths); i++) {
        struct hone_error err = { HONE_NOMEM, "out of memory" };
        struct hone_operation *op = load(paths[i], &err);
        if (!op) {
            fprintf(stderr, "the built-in operation %s is broken: %s\n", paths[i], err.message);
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
