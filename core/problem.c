#include "core/problem.h"

#include "core/alignment.h"
#include "core/attribute.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAMES (HONE_MAX_DIMS + HONE_MAX_TENSORS + HONE_MAX_ATTRIBUTES)
#define LONGEST_SPELLED_OUT 48

static const char *const sections[] = { "shape", "tensors", "attributes" };

void hone_subkind_named(const char *name, char *subkind, size_t size)
{
    snprintf(subkind, size, "%s%s", name, strchr(name, '/') ? "" : "/basic");
}

/* The shape's names, then the tensors', then the attributes'. */
static size_t list_names(const struct hone_operation *op, const char *names[MAX_NAMES])
{
    memcpy(names, op->shape, op->shape_count * sizeof *names);
    for (size_t i = 0; i < op->tensor_count; i++)
        names[op->shape_count + i] = op->tensors[i].name;
    for (size_t i = 0; i < op->attribute_count; i++)
        names[op->shape_count + op->tensor_count + i] = op->attributes[i]->string;
    return op->shape_count + op->tensor_count + op->attribute_count;
}

static int find_name(const struct hone_operation *op, const char *name)
{
    const char *names[MAX_NAMES];
    size_t count = list_names(op, names), matches = 0;
    int found = hone_name_index(name, names, count);
    if (found >= 0)
        return found;
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(names[i], name) == 0) {
            found = (int)i;
            matches++;
        }
    }
    return matches == 1 ? found : -1;
}

static enum hone_status parse_size(const cJSON *json, const char *name, int64_t *size, struct hone_error *err)
{
    if (!hone_json_is_integer(json) || json->valuedouble < 1) {
        char *given = hone_json_print(json, NULL);
        hone_error_set(err, HONE_INVALID, "the size %s must be a whole number from 1 to 2^53, not %.60s", name, given);
        free(given);
        return HONE_INVALID;
    }
    *size = (int64_t)json->valuedouble;
    return HONE_OK;
}

static enum hone_status parse_member(const cJSON *json, struct hone_problem *problem, bool *seen,
                                     struct hone_error *err)
{
    const struct hone_operation *op = problem->signature;
    int at = find_name(op, json->string);
    if (at < 0)
        return HONE_OK;
    if (seen[at])
        return hone_fail(err, HONE_INVALID, "'%s' is given twice", json->string);
    seen[at] = true;
    if ((size_t)at < op->shape_count)
        return parse_size(json, op->shape[at], &problem->shape[at], err);
    size_t attribute = (size_t)at - op->shape_count - op->tensor_count;
    if (attribute < op->attribute_count) {
        HONE_TRY(hone_attribute_set(problem, attribute, json, err));
        if (op->attributes[attribute] != &hone_alignment_default)
            return HONE_OK;
        HONE_TRY_IN(hone_alignment_parse(json->valuestring, problem, err), err, HONE_UNALIGNED);
        problem->attributes[attribute] = problem->unaligned ? json : NULL;
        return HONE_OK;
    }
    if (!cJSON_IsString(json))
        return hone_fail(err, HONE_INVALID, "%s is a tensor: write dtype:layout, as in fp32:row", json->string);
    HONE_TRY_IN(hone_tensor_parse(json->valuestring, &problem->tensors[(size_t)at - op->shape_count], err), err, "%s",
                json->string);
    return HONE_OK;
}

static enum hone_status check_sections(const cJSON *json, struct hone_error *err)
{
    for (size_t i = 0; i < HONE_COUNT(sections); i++) {
        const cJSON *section = hone_json_get(json, sections[i]);
        if (section && !cJSON_IsObject(section))
            return hone_fail(err, HONE_INVALID, "'%s' must be an object", sections[i]);
    }
    return HONE_OK;
}

enum hone_status hone_problem_parse(const struct hone_operation *signature, const cJSON *json,
                                    struct hone_problem *problem, struct hone_error *err)
{
    bool seen[MAX_NAMES] = { false };
    char missing[256] = "";
    const cJSON *member;
    *problem = (struct hone_problem){ .signature = signature };
    for (size_t i = 0; i < signature->tensor_count; i++)
        problem->tensors[i] = signature->tensors[i].accepted[0];
    HONE_TRY(check_sections(json, err));
    cJSON_ArrayForEach (member, hone_json_get(json, "shape"))
        HONE_TRY(parse_member(member, problem, seen, err));
    const cJSON *own = hone_json_get(hone_json_get(json, "tensors_by_op"), signature->op);
    if (own && !cJSON_IsObject(own))
        return hone_fail(err, HONE_INVALID, "tensors_by_op: '%s' must be an object of tensors", signature->op);
    cJSON_ArrayForEach (member, (own ? own : hone_json_get(json, "tensors")))
        HONE_TRY(parse_member(member, problem, seen, err));
    cJSON_ArrayForEach (member, hone_json_get(json, "attributes"))
        HONE_TRY(parse_member(member, problem, seen, err));
    for (size_t i = 0; i < signature->shape_count; i++)
        if (!seen[i])
            hone_append_item(missing, sizeof missing, signature->shape[i]);
    if (missing[0])
        return hone_fail(err, HONE_INVALID, "%s needs a size for %s; give each as NAME=VALUE", signature->op, missing);
    hone_attributes_settle(problem);
    return HONE_OK;
}

static enum hone_status check_name(const struct hone_operation *const *signatures, size_t count, const char *name,
                                   struct hone_error *err)
{
    const char *names[MAX_NAMES];
    for (size_t i = 0; i < count; i++)
        if (find_name(signatures[i], name) >= 0)
            return HONE_OK;
    size_t known = list_names(signatures[0], names);
    return hone_fail(err, HONE_INVALID, "%s has no size, tensor or attribute '%s'; %s", signatures[0]->op, name,
                     hone_suggest(name, names, known).text);
}

enum hone_status hone_problem_check_names(const struct hone_operation *const *signatures, size_t count,
                                          const cJSON *json, struct hone_error *err)
{
    const cJSON *member;
    HONE_TRY(check_sections(json, err));
    for (size_t i = 0; i < HONE_COUNT(sections); i++)
        cJSON_ArrayForEach (member, hone_json_get(json, sections[i]))
            HONE_TRY(check_name(signatures, count, member->string, err));
    return HONE_OK;
}

struct spelling {
    cJSON json;
    struct hone_unaligned names;
};

/* An attribute that is not the default. The unaligned buffers can be listed in many ways, so they are spelled anew. */
static const cJSON *canonical_attribute(const struct hone_problem *problem, size_t index, struct spelling *room)
{
    if (problem->signature->attributes[index] != &hone_alignment_default)
        return problem->attributes[index];
    room->names = hone_alignment_text(problem);
    room->json = (cJSON){ .type = cJSON_String, .valuestring = room->names.text };
    return &room->json;
}

cJSON *hone_problem_to_json(const struct hone_problem *problem)
{
    const struct hone_operation *op = problem->signature;
    struct spelling room;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "op", op->op);
    cJSON *shape = cJSON_AddObjectToObject(json, "shape"), *tensors = cJSON_AddObjectToObject(json, "tensors");
    for (size_t i = 0; i < op->shape_count; i++)
        cJSON_AddNumberToObject(shape, op->shape[i], (double)problem->shape[i]);
    for (size_t i = 0; i < op->tensor_count; i++)
        cJSON_AddStringToObject(tensors, op->tensors[i].name, hone_tensor_format(problem->tensors[i]).text);
    cJSON *attributes = cJSON_AddObjectToObject(json, "attributes");
    for (size_t i = 0; i < op->attribute_count; i++)
        if (problem->attributes[i])
            hone_json_put_copy(attributes, op->attributes[i]->string, canonical_attribute(problem, i, &room));
    return json;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

struct hone_problem_key hone_problem_key(const struct hone_problem *problem)
{
    const struct hone_operation *op = problem->signature;
    struct hone_problem_key key;
    char parts[MAX_NAMES][sizeof key.text / MAX_NAMES - 1];
    size_t count = 0;
    for (size_t i = 0; i < op->shape_count; i++)
        snprintf(parts[count++], sizeof parts[0], "%s=%" PRId64, op->shape[i], problem->shape[i]);
    for (size_t i = 0; i < op->tensor_count; i++)
        snprintf(parts[count++], sizeof parts[0], "%s=%s", op->tensors[i].name,
                 hone_tensor_format(problem->tensors[i]).text);
    for (size_t i = 0; i < op->attribute_count; i++) {
        struct spelling room;
        if (!problem->attributes[i])
            continue;
        const cJSON *attribute = canonical_attribute(problem, i, &room);
        char *value = cJSON_PrintUnformatted(attribute);
        snprintf(parts[count++], sizeof parts[0], "%s=%s", op->attributes[i]->string,
                 value && strlen(value) <= LONGEST_SPELLED_OUT ? value : hone_json_hash(attribute).text);
        free(value);
    }
    qsort(parts, count, sizeof parts[0], by_text);
    key.text[0] = '\0';
    for (size_t i = 0; i < count; i++)
        hone_append(key.text, sizeof key.text, "%s%s", i ? " " : "", parts[i]);
    return key;
}

const cJSON *hone_problem_attribute(const struct hone_problem *problem, const char *name)
{
    const struct hone_operation *op = problem->signature;
    for (size_t i = 0; i < op->attribute_count; i++)
        if (strcmp(op->attributes[i]->string, name) == 0)
            return problem->attributes[i] ? problem->attributes[i] : op->attributes[i];
    return NULL;
}

bool hone_problem_size(const struct hone_problem *problem, const char *name, int64_t *size)
{
    int at = find_name(problem->signature, name);
    if (at < 0 || (size_t)at >= problem->signature->shape_count)
        return false;
    *size = problem->shape[at];
    return true;
}

bool hone_problem_tensor(const struct hone_problem *problem, const char *name, struct hone_tensor *tensor)
{
    int at = find_name(problem->signature, name) - (int)problem->signature->shape_count;
    if (at < 0 || (size_t)at >= problem->signature->tensor_count)
        return false;
    *tensor = problem->tensors[at];
    return true;
}
