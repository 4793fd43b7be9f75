#include "proto/formats/t1.h"

#include "proto/formats/t1_reader.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define LIST (cJSON_Array | cJSON_Object)

static const struct hone_field root_fields[] = {
    { "ConfigurationSpace", cJSON_Object, true },
    { "KernelSpecification", cJSON_Object, false },
    { "General", T1_ANY, false },
    { "Search", cJSON_Object, false },
    { "Budget", LIST, false },
};

static const struct hone_field kernel_fields[] = {
    { "Language", cJSON_String, true },
    { "KernelName", cJSON_String, true },
    { "KernelFile", cJSON_String, true },
    { "CompilerOptions", cJSON_Array | cJSON_String, false },
    { "GlobalSize", cJSON_Object, false },
    { "LocalSize", cJSON_Object, false },
    { "GlobalSizeType", cJSON_String, false },
    { "ProblemSize", cJSON_Array | HONE_JSON_EXPR, false },
    { "GridDivX", cJSON_Array | HONE_JSON_EXPR, false },
    { "GridDivY", cJSON_Array | HONE_JSON_EXPR, false },
    { "GridDivZ", cJSON_Array | HONE_JSON_EXPR, false },
    { "Arguments", LIST, true },
    { "ReferenceArguments", LIST, false },
    { "Modifiers", T1_ANY, false },
};

/* Their basic subkinds have shapes and references of their own, which a T1 problem does not share. */
static const char *const builtin_kinds[] = { "gemm", "elementwise" };

bool hone_is_t1(const cJSON *json)
{
    return cJSON_IsObject(json) &&
           (cJSON_GetObjectItem(json, "ConfigurationSpace") || cJSON_GetObjectItem(json, "KernelSpecification"));
}

/* For objects that have not been checked. */
static const char *loose_text(const cJSON *object, const char *key, const char *fallback)
{
    const char *text = cJSON_IsObject(object) ? cJSON_GetStringValue(cJSON_GetObjectItem(object, key)) : NULL;
    return text && text[0] ? text : fallback;
}

static struct hone_label title(const char *text)
{
    struct hone_label label;
    snprintf(label.text, sizeof label.text, "%s", text);
    for (char *at = label.text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-.", *at))
            *at = '_';
    return label;
}

/* Named after its kernel, a second file for that kernel replaces the first. Named after their files, two sizes of one
 * problem would compete. */
static void write_titles(cJSON *document, const cJSON *root)
{
    const char *kernel = loose_text(hone_json_get(root, "KernelSpecification"), "KernelName", "t1");
    struct hone_label kind = title(loose_text(hone_json_get(root, "General"), "BenchmarkName", kernel));
    cJSON_AddStringToObject(document, "kind", kind.text);
    if (hone_name_index(kind.text, builtin_kinds, HONE_COUNT(builtin_kinds)) >= 0)
        cJSON_AddStringToObject(document, "subkind", "t1");
    cJSON_AddStringToObject(document, "name", title(kernel).text);
}

static enum hone_status read_option(struct t1_reader *reader, cJSON *json, void *options, struct hone_error *err)
{
    if (!cJSON_IsString(json))
        return hone_fail(err, HONE_INVALID, "must be a string");
    /* One string may hold several options, and -I must stand alone to be found. */
    for (const char *at = json->valuestring, *end; *(at += strspn(at, " ")); at = end) {
        end = strstr(at, " -");
        end = end ? end : at + strlen(at);
        if (!cJSON_AddItemToArray(options,
                                  cJSON_CreateString(hone_region_text(&reader->region, at, (size_t)(end - at)))))
            return hone_no_memory(err);
    }
    return HONE_OK;
}

static enum hone_status read_source(struct t1_reader *reader, const cJSON *kernel, struct hone_error *err)
{
    static const char prefix[] = "source: ";
    cJSON *options = cJSON_AddArrayToObject(reader->document, "options");
    HONE_TRY(hone_t1_each(reader, kernel, "CompilerOptions", read_option, options, err));
    hone_json_put_copy(reader->document, "source", hone_json_get(kernel, "KernelFile"));
    if (hone_source_inline(reader->document, reader->context.directory, reader->context.sources, err) == HONE_OK)
        return HONE_OK;
    struct hone_error cause = *err;
    size_t skip = strncmp(cause.message, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    hone_error_set(err, cause.code, "KernelFile: %s", cause.message + skip);
    return hone_failure(err);
}

static enum hone_status read_kernel(struct t1_reader *reader, const cJSON *kernel, struct hone_error *err)
{
    HONE_TRY(read_source(reader, kernel, err));
    HONE_TRY(hone_t1_launch(reader, kernel, err));
    return hone_t1_arguments(reader, kernel, err);
}

static enum hone_status open_kernel(struct t1_reader *reader, cJSON *kernel, struct hone_error *err)
{
    HONE_TRY(hone_t1_check(kernel, kernel_fields, HONE_COUNT(kernel_fields), err));
    return hone_t1_problem_size(reader, kernel, err);
}

static enum hone_status convert(struct t1_reader *reader, cJSON *root, struct hone_error *err)
{
    HONE_TRY(hone_t1_check(root, root_fields, HONE_COUNT(root_fields), err));
    cJSON *space = hone_json_get(root, "ConfigurationSpace"), *kernel = hone_json_get(root, "KernelSpecification");
    const char *language = loose_text(kernel, "Language", "OpenCL");
    bool space_only = reader->context.space_only || strcasecmp(language, "OpenCL") != 0;
    if (!kernel && !space_only)
        return hone_fail(err, HONE_INVALID, "'KernelSpecification' is missing");
    write_titles(reader->document, root);
    if (space_only)
        cJSON_AddStringToObject(reader->document, "language", language);

    HONE_TRY_IN(hone_t1_space(reader, space, err), err, "ConfigurationSpace");
    if (space_only) /* A condition may use it; if it is broken, only such a condition fails. */
        hone_t1_problem_size(reader, kernel, err);
    else
        HONE_TRY_IN(open_kernel(reader, kernel, err), err, "KernelSpecification");
    HONE_TRY_IN(hone_t1_conditions(reader, space, err), err, "ConfigurationSpace");
    if (space_only)
        return HONE_OK;
    HONE_TRY_IN(read_kernel(reader, kernel, err), err, "KernelSpecification");
    return hone_t1_job(reader, root, err);
}

cJSON *hone_t1_convert(cJSON *json, struct hone_t1_context context, struct hone_error *err)
{
    struct t1_reader reader = { .context = context, .document = cJSON_CreateObject() };
    if ((reader.document ? convert(&reader, json, err) : hone_no_memory(err)) != HONE_OK) {
        cJSON_Delete(reader.document);
        reader.document = NULL;
    }
    cJSON_Delete(reader.problem_size);
    hone_region_clear(&reader.region);
    return reader.document;
}
