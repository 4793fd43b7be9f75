/* The part of ops/fused/graph.h that makes operation documents. */
#include "ops/fused/keeping.h"
#include "ops/fused/opencl.h"
#include "ops/fused/tokens.h"
#include "ops/layers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIRECTORY "ops/fused"

/* The first of each is the default. */
static const char *const dtypes[] = { "fp32", "fp16", "bf16", "int32", "int8", "u8" };
static const char *const layouts[] = { "row", "scalar", "row_vector", "column_vector", "column" };

static cJSON *section(cJSON *document, const char *name)
{
    cJSON *found = hone_json_get(document, name);
    return found ? found : cJSON_AddObjectToObject(document, name);
}

/* `pattern` with the tensor's name for each @. */
static void append_with(char *text, size_t size, const char *pattern, const struct hone_fused_tensor *tensor)
{
    for (size_t length; *pattern; pattern += length + (pattern[length] == '@')) {
        length = strcspn(pattern, "@");
        hone_append(text, size, "%.*s%s", (int)length, pattern, pattern[length] ? tensor->name : "");
    }
}

static void put_with(cJSON *object, const char *key, const char *value, const struct hone_fused_tensor *tensor)
{
    char key_text[256] = "", value_text[256] = "";
    append_with(key_text, sizeof key_text, key, tensor);
    append_with(value_text, sizeof value_text, value, tensor);
    cJSON_AddStringToObject(object, key_text, value_text);
}

/* Returns the list of its layouts. */
static cJSON *add_tensor(cJSON *document, const struct hone_fused_tensor *tensor, const char *size, bool is_opencl)
{
    cJSON *choices = cJSON_AddObjectToObject(section(document, "tensors"), tensor->name);
    cJSON *arg = hone_json_push_object(hone_json_get(document, "args"));
    hone_json_put(choices, "dtypes", cJSON_CreateStringArray(dtypes, HONE_COUNT(dtypes)));
    hone_json_put(choices, "layouts", cJSON_CreateStringArray(layouts, HONE_COUNT(layouts)));
    put_with(arg, "name", "@", tensor);
    put_with(arg, "size", size, tensor);
    put_with(arg, "access", tensor->is_output ? "write" : "read", tensor);
    if (is_opencl) {
        put_with(section(document, "defines"), HONE_FUSED_TENSOR_PREFIX "@_DTYPE", "@_dtype", tensor);
        put_with(section(document, "defines"), HONE_FUSED_TENSOR_PREFIX "@_LAYOUT", "@_layout", tensor);
    }
    return hone_json_get(choices, "layouts");
}

static void put_first(cJSON *list, const char *text)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, list)
        if (strcmp(item->valuestring, text) == 0)
            break;
    cJSON_InsertItemInArray(list, 0, cJSON_DetachItemViaPointer(list, (cJSON *)item));
}

static bool has_stages(const struct hone_fused_graph *graph)
{
    return graph->pass_count > 1 && graph->pass_count < HONE_MAX_LAUNCHES;
}

/* They are like the document's one launch. */
static void add_stages(cJSON *launches, const struct hone_fused_graph *graph)
{
    for (unsigned pass = 0; pass < graph->pass_count && has_stages(graph); pass++) {
        struct hone_label kernel;
        cJSON *launch = cJSON_Duplicate(cJSON_GetArrayItem(launches, 0), true);
        snprintf(kernel.text, sizeof kernel.text, HONE_FUSED_STAGE_KERNEL, pass);
        hone_json_put(launch, "kernel", cJSON_CreateString(kernel.text));
        hone_json_put(launch, "when", cJSON_CreateString("SPLIT"));
        cJSON_AddItemToArray(launches, launch);
    }
}

/* The names that tell the back ends' layers about the graph and its tensors. */
static void add_facts(cJSON *let, const struct hone_fused_graph *graph, bool is_opencl)
{
    static const struct {
        const char *name, *start, *term, *end;
    } facts[] = {
        { "widest_stored", "max([", "sizeof(@_dtype), ", "1])" },
        { "dense_bytes", "", "sizeof(@_dtype) * (@_layout in ['row', 'column']) + ", "0" },
        { "row_vector_bytes", "", "sizeof(@_dtype) * (@_layout == 'row_vector') + ", "0" },
        { "column_vector_bytes", "", "sizeof(@_dtype) * (@_layout == 'column_vector') + ", "0" },
        { "scalar_bytes", "", "sizeof(@_dtype) * (@_layout == 'scalar') + ", "0" },
        { "layouts", "[", "@_layout, ", "'scalar']" },
        { "placed_well", "", "(@_aligned or @_layout == 'scalar') and ", "True" },
    }; /* The simulator knows nothing of the last. */
    char text[HONE_MAX_TENSORS * (2 * HONE_FUSED_MAX_NAME + 64)];
    unsigned reductions = 0;
    HONE_FOR_CALLS (call, graph)
        reductions += call->kind->role == HONE_CALL_REDUCE;
    for (size_t f = 0; f < HONE_COUNT(facts) - !is_opencl; f++) {
        snprintf(text, sizeof text, "%s", facts[f].start);
        for (size_t i = 0; i < graph->memory_count; i++)
            append_with(text, sizeof text, facts[f].term, &graph->tensors[graph->memory[i]]);
        hone_append(text, sizeof text, "%s", facts[f].end);
        cJSON_AddStringToObject(let, facts[f].name, text);
    }
    cJSON_AddNumberToObject(let, "widest_cast", (double)hone_fused_widest_cast(graph));
    cJSON_AddNumberToObject(let, "call_count", (double)graph->call_count);
    cJSON_AddNumberToObject(let, "kept_values", hone_plan_keeping(graph).count);
    cJSON_AddNumberToObject(let, "reductions", reductions);
    cJSON_AddBoolToObject(let, "has_stages", has_stages(graph));
}

static struct hone_label flops_of(const struct hone_fused_graph *graph)
{
    struct hone_label flops;
    size_t count = 0;
    HONE_FOR_CALLS (call, graph)
        count += call->kind->opencl && graph->tensors[call->output].varies & HONE_BY_COL;
    snprintf(flops.text, sizeof flops.text, "%zu * rows * cols", count ? count : 1);
    return flops;
}

/* An operation's own arguments give way to a tensor of the same name. */
static void rename_own_args(cJSON *document, size_t tensor_count)
{
    for (cJSON *arg = cJSON_GetArrayItem(hone_json_get(document, "args"), (int)tensor_count); arg; arg = arg->next) {
        struct hone_label name;
        snprintf(name.text, sizeof name.text, "%s", hone_json_text(arg, "name", ""));
        while (hone_json_get(hone_json_get(document, "tensors"), name.text))
            hone_append(name.text, sizeof name.text, "_");
        cJSON_SetValuestring(hone_json_get(arg, "name"), name.text);
    }
}

static enum hone_status put_source(cJSON *document, char *source, const struct hone_error *err)
{
    if (!source)
        return hone_failure(err);
    hone_json_put(document, "source_text", cJSON_CreateString(source));
    free(source);
    return HONE_OK;
}

static enum hone_status fill_document(cJSON *document, const struct hone_fused_graph *graph,
                                      const struct hone_fused_named *named, const char *backend, struct hone_error *err)
{
    bool is_opencl = strcmp(backend, "opencl") == 0;
    if (!cJSON_AddArrayToObject(document, "args"))
        return hone_no_memory(err);
    cJSON_AddStringToObject(document, "subkind", named ? named->subkind : "fused");
    cJSON_AddStringToObject(document, "summary", named ? named->summary : "any expression, given with --expr");
    cJSON_AddStringToObject(document, "flops", flops_of(graph).text);
    for (size_t i = 0; i < graph->memory_count; i++) {
        const struct hone_fused_tensor *tensor = &graph->tensors[graph->memory[i]];
        cJSON *choices = add_tensor(document, tensor, "capacity(@_dtype, @_layout, rows, cols)", is_opencl);
        if (named && named->row_vector && strcmp(named->row_vector, tensor->name) == 0)
            put_first(choices, hone_layout_names[HONE_ROW_VECTOR]);
    }
    add_facts(section(document, "let"), graph, is_opencl);
    HONE_TRY(hone_layers_assemble(document, DIRECTORY, "common", err));
    HONE_TRY(hone_layers_assemble(document, DIRECTORY, backend, err));
    rename_own_args(document, graph->memory_count);
    if (!is_opencl)
        return HONE_OK;
    add_stages(hone_json_get(document, "launches"), graph);
    return put_source(document, hone_fused_kernel_source(graph, hone_json_text(document, "source_text", ""), err), err);
}

cJSON *hone_fused_document(const char *subkind, const char *expr, const char *backend, struct hone_error *err)
{
    const struct hone_fused_named *named = hone_fused_find_named(subkind);
    struct hone_fused_graph *graph = hone_fused_parse(named ? named->expr : expr ? expr : "", NULL, err);
    cJSON *document = graph ? cJSON_CreateObject() : NULL;
    if (graph && fill_document(document, graph, named, backend, err) != HONE_OK) {
        cJSON_Delete(document);
        document = NULL;
    }
    free(graph);
    return document;
}

static bool gemm_has(const cJSON *document, const char *name)
{
    static const char *const sections[] = { "shape", "tensors", "attributes", "args" };
    const cJSON *item;
    bool found = false;
    for (size_t i = 0; i < HONE_COUNT(sections); i++)
        cJSON_ArrayForEach (item, hone_json_get(document, sections[i]))
            found |= strcmp(name, item->string           ? item->string
                                  : cJSON_IsString(item) ? item->valuestring
                                                         : hone_json_text(item, "name", "")) == 0;
    return found;
}

static enum hone_status add_epilogue(cJSON *document, const struct hone_fused_graph *graph, struct hone_error *err)
{
    bool is_opencl = !hone_json_get(document, "native");
    if (!is_opencl)
        HONE_TRY(hone_layers_assemble(document, DIRECTORY, "sim_epilogue", err));
    for (const struct hone_fused_call *call = graph->calls + 1; call < graph->calls + graph->call_count; call++) {
        const struct hone_fused_tensor *tensor = &graph->tensors[call->inputs[0]];
        if (call->kind->role != HONE_CALL_LOAD)
            continue;
        if (gemm_has(document, tensor->name))
            return hone_refuse_at(err, graph->text, call->at,
                                  "the GEMM uses the name '%s' itself; give this input another name", tensor->name);
        add_tensor(document, tensor, "capacity(@_dtype, @_layout, m, n)", is_opencl);
    }
    if (!is_opencl)
        return HONE_OK;
    cJSON_ReplaceItemInObjectCaseSensitive(section(document, "let"), "has_epilogue", cJSON_CreateTrue());
    return put_source(document, hone_fused_epilogue_source(graph, hone_json_text(document, "source_text", ""), err),
                      err);
}

enum hone_status hone_epilogue_apply(cJSON *document, const char *text, struct hone_error *err)
{
    struct hone_fused_graph *graph = hone_epilogue_parse(text, err);
    enum hone_status status = graph ? add_epilogue(document, graph, err) : hone_failure(err);
    free(graph);
    return status;
}
