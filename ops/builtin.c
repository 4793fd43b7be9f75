#include "ops/builtin.h"

#include "ops/fused/graph.h"
#include "ops/layers.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GEMM_RECIPE(subkind, kernel) "matrices " subkind " common " kernel
#define OPENCL_GEMMS(subkind)                                                                                          \
    "opencl", "ops/gemm",                                                                                              \
    {                                                                                                                  \
        GEMM_RECIPE(subkind, "skinny"), GEMM_RECIPE(subkind, "direct"), GEMM_RECIPE(subkind, "packed"),                \
            GEMM_RECIPE(subkind, "tiles mma tile_launch"), GEMM_RECIPE(subkind, "tiles tiled tile_launch")             \
    }
#define GENERATED(subkind, backend)                                                                                    \
    {                                                                                                                  \
        "elementwise/" subkind, backend, NULL,                                                                         \
        {                                                                                                              \
            subkind                                                                                                    \
        }                                                                                                              \
    }
#define ELEMENTWISE(subkind) GENERATED(subkind, "opencl"), GENERATED(subkind, "sim")

/* The operations of one subkind on one back end. A recipe names the files, in `directory`, that are laid over one
 * another to make an operation; without a directory, it is the subkind to generate. The first operation that suits a
 * problem gives its default. */
static const struct shelf {
    const char *op, *backend, *directory;
    const char *recipes[HONE_MAX_BUILTINS];
} shelves[] = {
    { "gemm/basic", OPENCL_GEMMS("basic") },
    { "gemm/basic", "sim", "ops/catlass", { "common basic" } },
    { "gemm/optimized",
      "sim",
      "ops/catlass",
      { "common optimized pad_none", "common optimized pad_a", "common optimized pad_b", "common optimized pad_ab" } },
    { "gemm/grouped", "sim", "ops/catlass", { "common groups grouped" } },
    { "gemm/grouped_slice_m", "sim", "ops/catlass", { "common groups grouped_slice_m" } },
    { "gemm/quant", "sim", "ops/catlass", { "common quant" } },
    { "gemm/gelu", "sim", "ops/catlass", { "common gelu" } },
    { "gemm/batched", OPENCL_GEMMS("batched") },
    { "gemm/grouped", OPENCL_GEMMS("groups grouped") },
    { "gemm/grouped_slice_m", OPENCL_GEMMS("groups grouped_slice_m") },
    { "gemm/quant", OPENCL_GEMMS("quant") },
    { "gemm/gelu", OPENCL_GEMMS("gelu") },
    ELEMENTWISE("fused"),
    ELEMENTWISE("softmax"),
    ELEMENTWISE("rmsnorm"),
    ELEMENTWISE("swiglu"),
};

static struct stock {
    const struct hone_operation *items[HONE_MAX_BUILTINS];
    _Atomic size_t count; /* 0 until they are parsed */
} stocks[HONE_COUNT(shelves)];

/* In elementwise/fused, a copy holds the place of what ops/generated.h makes for each expression. */
static cJSON *make_document(const struct shelf *shelf, const char *recipe, struct hone_error *err)
{
    if (!shelf->directory)
        return hone_fused_document(recipe, hone_fused_find_named(recipe) ? NULL : "y = x", shelf->backend, err);
    cJSON *document = cJSON_CreateObject();
    if (hone_layers_assemble(document, shelf->directory, recipe, err) == HONE_OK)
        return document;
    cJSON_Delete(document);
    return NULL;
}

static const struct hone_operation *load(const struct shelf *shelf, const char *recipe)
{
    struct hone_error err = { HONE_NOMEM, "out of memory" };
    cJSON *document = make_document(shelf, recipe, &err);
    struct hone_operation *op = document ? hone_operation_parse(document, &err) : NULL;
    cJSON_Delete(document);
    if (!op) {
        fprintf(stderr, "the built-in operation '%s' of %s is broken: %s\n", recipe, shelf->op, err.message);
        abort();
    }
    assert(strcmp(op->op, shelf->op) == 0 && strcmp(op->backend, shelf->backend) == 0);
    op->builtin = true;
    return op;
}

static struct hone_builtins take_stock(const struct shelf *shelf)
{
    static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
    struct stock *stock = &stocks[shelf - shelves];
    if (stock->count == 0) {
        pthread_mutex_lock(&loading);
        size_t count = stock->count;
        for (; count < HONE_MAX_BUILTINS && shelf->recipes[count]; count++)
            stock->items[count] = load(shelf, shelf->recipes[count]);
        stock->count = count;
        pthread_mutex_unlock(&loading);
    }
    return (struct hone_builtins){ stock->items, stock->count };
}

static const struct shelf *find_shelf(const char *op, const char *backend)
{
    for (const struct shelf *shelf = shelves; shelf < shelves + HONE_COUNT(shelves); shelf++)
        if (strcmp(shelf->op, op) == 0 && (!backend || strcmp(shelf->backend, backend) == 0))
            return shelf;
    return NULL;
}

struct hone_builtins hone_builtins_of(const char *op, const char *backend)
{
    const struct shelf *shelf = find_shelf(op, backend);
    return shelf ? take_stock(shelf) : (struct hone_builtins){ 0 };
}

const struct hone_operation *hone_builtin_signature(const char *op, const char *backend)
{
    struct hone_builtins builtins = hone_builtins_of(op, backend);
    return builtins.count ? builtins.items[0] : NULL;
}

bool hone_has_builtins(const char *op, const char *backend)
{
    return find_shelf(op, backend) != NULL;
}

/* Stores hold users' OpenCL operations under all these other names, with arguments and references of their own. */
bool hone_builtins_yield(const char *op, const char *backend)
{
    return strcmp(backend, "opencl") == 0 && strcmp(op, "gemm/basic") != 0 && hone_has_builtins(op, backend);
}

/* A user's operation may compute anything, whatever its name and attributes. But one that is named after a GEMM of the
 * simulator is taken to be that GEMM, unless it has taken the name from built-in ones and has a reference of its own.
 */
bool hone_stands_apart(const struct hone_operation *op, bool has_reference)
{
    bool is_gemm = strcmp(op->kind, "gemm") == 0 && hone_has_builtins(op->op, "sim") &&
                   !(has_reference && hone_builtins_yield(op->op, op->backend));
    return !op->builtin && !is_gemm;
}

bool hone_builtin_subkind(size_t index, const char **op, const char **backend)
{
    if (index >= HONE_COUNT(shelves))
        return false;
    *op = shelves[index].op;
    *backend = shelves[index].backend;
    return true;
}

static const struct hone_operation *everything[HONE_COUNT(shelves) * HONE_MAX_BUILTINS];
static size_t total;

static void load_everything(void)
{
    for (size_t s = 0; s < HONE_COUNT(shelves); s++) {
        struct hone_builtins builtins = take_stock(&shelves[s]);
        for (size_t i = 0; i < builtins.count; i++)
            everything[total++] = builtins.items[i];
    }
}

struct hone_builtins hone_builtins(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_everything);
    return (struct hone_builtins){ everything, total };
}
