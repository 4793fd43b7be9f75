#include "tests/support/fused_host.h"

#include "backends/compare.h"
#include "backends/fill.h"
#include "core/random.h"

#include <stdio.h>

static struct hone_tensor config_of(const char *tensors, const char *name)
{
    struct hone_tensor config = { HONE_FP32, HONE_ROW };
    struct hone_error err;
    char dtype[16], layout[16] = "row";
    const char *given = strstr(format(" %s", tensors), format(" %s=", name));
    if (!given)
        return config;
    assert_true(sscanf(strchr(given, '='), "=%15[a-z0-9]:%15[a-z_]", dtype, layout) >= 1);
    assert_int_equal(hone_dtype_parse(dtype, &config.dtype, &err), HONE_OK);
    for (config.layout = 0; strcmp(hone_layout_names[config.layout], layout) != 0; config.layout++)
        assert_true(config.layout + 1 < HONE_LAYOUT_COUNT);
    return config;
}

static struct hone_fused_view drawn_view(struct hone_matrix matrix, double reach, uint64_t *random)
{
    enum hone_layout layout = matrix.tensor.layout;
    size_t count, size = hone_dtypes[matrix.tensor.dtype].size;
    assert_true(hone_matrix_capacity(matrix, &count));
    void *values = kept_memory(count * size);
    for (size_t i = 0; i < count; i++)
        hone_dtype_store(matrix.tensor.dtype, values, i, 1, &(double){ reach * (2 * hone_random_unit(random) - 1) });
    return (struct hone_fused_view){
        .dtype = matrix.tensor.dtype,
        .down = layout == HONE_ROW ? matrix.cols : layout == HONE_COLUMN || layout == HONE_COLUMN_VECTOR,
        .across = layout == HONE_COLUMN ? matrix.rows : layout == HONE_ROW || layout == HONE_ROW_VECTOR,
        .values = values,
        .lower = values,
        .upper = kept_memory(count * size),
    };
}

struct host_run *host_run_new(const char *text, const char *tensors, size_t rows, size_t cols, double reach)
{
    struct host_run *run = kept_memory(sizeof *run);
    struct hone_tensor configs[HONE_MAX_TENSORS];
    struct hone_error err;
    uint64_t random = rows * 1000003 + cols;
    struct hone_fused_graph *graph = hone_fused_parse(text, NULL, &err);
    if (!graph)
        give_up("%s", err.message);
    *run = (struct host_run){ .graph = *graph, .rows = rows, .cols = cols };
    free(graph);
    for (size_t i = 0; i < run->graph.memory_count; i++) {
        configs[i] = config_of(tensors, run->graph.tensors[run->graph.memory[i]].name);
        run->views[i] = drawn_view((struct hone_matrix){ configs[i], rows, cols }, reach, &random);
    }
    if (hone_fused_bind(&run->graph, configs, (int64_t)rows, (int64_t)cols, &err) != HONE_OK)
        give_up("%s", err.message);
    return run;
}

void host_run_evaluate(struct host_run *run)
{
    struct hone_error err;
    assert_int_equal(hone_fused_walk(&run->graph, run->rows, run->cols, run->views, &err), HONE_OK);
}

static const struct hone_fused_view *view_of(const struct host_run *run, const char *name)
{
    for (size_t i = 0; i < run->graph.memory_count; i++)
        if (strcmp(run->graph.tensors[run->graph.memory[i]].name, name) == 0)
            return &run->views[i];
    give_up("%s has no tensor %s", run->graph.text, name);
}

double host_get(const struct host_run *run, const char *name, size_t i, size_t j)
{
    const struct hone_fused_view *view = view_of(run, name);
    double value;
    hone_dtype_load(view->dtype, view->values, i * view->down + j * view->across, 1, &value);
    return value;
}

void host_set(struct host_run *run, const char *name, size_t i, size_t j, double value)
{
    const struct hone_fused_view *view = view_of(run, name);
    hone_dtype_store(view->dtype, view->lower, i * view->down + j * view->across, 1, &value);
}

void host_ends(const struct host_run *run, const char *name, size_t i, size_t j, double *low, double *high)
{
    const struct hone_fused_view *view = view_of(run, name);
    hone_dtype_load(view->dtype, view->lower, i * view->down + j * view->across, 1, low);
    hone_dtype_load(view->dtype, view->upper, i * view->down + j * view->across, 1, high);
}

bool host_accepts(const struct host_run *run, const char *name, size_t i, size_t j, double value)
{
    const struct hone_fused_view *view = view_of(run, name);
    size_t offset = (i * view->down + j * view->across) * hone_dtypes[view->dtype].size;
    struct hone_comparison comparison = { .dtype = view->dtype, .poison = hone_poison(view->dtype, HONE_SET_RANDOM) };
    _Alignas(double) char element[sizeof(double)];
    hone_dtype_store(view->dtype, element, 0, 1, &value);
    hone_compare_between(&comparison, element, (const char *)view->lower + offset, (const char *)view->upper + offset,
                         1);
    return comparison.differing == 0;
}
