#include "tests/support/test.h"

#include "core/region.h"

#include <ctype.h>
#include <stdio.h>

static struct hone_region kept;
static cJSON *kept_documents;

void check_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if ((strstr(text, part) != NULL) == wanted)
        return;
    fprintf(stderr, "%s \"%s\" in:\n%s\n", wanted ? "Expected" : "Did not expect", part, text);
    _fail(file, line);
}

void *kept_memory(size_t size)
{
    void *memory = hone_region_alloc(&kept, 1, size);
    if (!memory)
        give_up("out of memory");
    return memory;
}

char *vformat(const char *fmt, va_list args)
{
    char *text;
    int length = vasprintf(&text, fmt, args);
    if (length < 0)
        give_up("out of memory");
    char *copy = memcpy(kept_memory((size_t)length + 1), text, (size_t)length + 1);
    free(text);
    return copy;
}

char *format(const char *fmt, ...)
{
    va_list args;
    va_start(args, fmt);
    char *text = vformat(fmt, args);
    va_end(args);
    return text;
}

cJSON *keep_json(cJSON *json)
{
    if (!kept_documents)
        kept_documents = cJSON_CreateArray();
    cJSON_AddItemToArray(kept_documents, json);
    return json;
}

cJSON *parse_json(const char *text)
{
    struct hone_error err;
    cJSON *json = hone_json_parse(text, strlen(text), &err);
    if (!json)
        give_up("%s: %s", err.message, text);
    return keep_json(json);
}

char *print_json(const cJSON *json)
{
    char *printed = cJSON_PrintUnformatted(json), *copy = format("%s", printed ? printed : "nothing");
    free(printed);
    return copy;
}

int release_kept(void **state)
{
    hone_region_clear(&kept);
    cJSON_Delete(kept_documents);
    kept_documents = NULL;
    return 0;
}

const cJSON *json_at(const cJSON *json, const char *path)
{
    const cJSON *item = json;
    for (char *rest = format("%s", path), *step; item && (step = strsep(&rest, ".")) && step[0];)
        item = isdigit((unsigned char)step[0]) ? cJSON_GetArrayItem(item, (int)strtol(step, NULL, 10))
                                               : cJSON_GetObjectItemCaseSensitive(item, step);
    if (!item)
        give_up("no %s in %s", path, print_json(json));
    return item;
}

static const cJSON *typed_at(const cJSON *json, const char *path, int types)
{
    const cJSON *item = json_at(json, path);
    if (!(item->type & types))
        give_up("%s has the wrong type in %s", path, print_json(json));
    return item;
}

const char *text_at(const cJSON *json, const char *path)
{
    return typed_at(json, path, cJSON_String)->valuestring;
}

long long integer_at(const cJSON *json, const char *path)
{
    return (long long)typed_at(json, path, cJSON_Number)->valuedouble;
}

int size_at(const cJSON *json, const char *path)
{
    return cJSON_GetArraySize(typed_at(json, path, cJSON_Array | cJSON_Object));
}

char *quoted(const char *text)
{
    char *copy = format("%s", text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    return copy;
}
