#include "tests/fuzz/mutate.h"

#include <stdlib.h>
#include <string.h>

struct sweep {
    const struct fuzz_text *original;
    size_t at, length; /* of the document, in the original */
    const cJSON *document;
    fuzz_visitor *visit;
    const void *context;
};

/* A list or an object that holds what `item` holds, or else `item` itself. */
static cJSON *repacked(const cJSON *item, bool as_list)
{
    cJSON *container = as_list ? cJSON_CreateArray() : cJSON_CreateObject();
    const cJSON *content = item->child ? item->child : item;
    for (int number = 0; content; content = item->child ? content->next : NULL) {
        struct hone_label name = { "" };
        hone_append(name.text, sizeof name.text, "a%d", number++);
        cJSON *copy = cJSON_Duplicate(content, true);
        if (as_list)
            cJSON_AddItemToArray(container, copy);
        else
            cJSON_AddItemToObject(container, name.text, copy);
    }
    return container;
}

/* Visits the document with the value of `stand_in`, which it takes, in the place of that of `item`. */
static void visit_with(const struct sweep *sweep, cJSON *item, cJSON *stand_in)
{
    const cJSON kept = *item;
    struct fuzz_text text = *sweep->original;
    *item = *stand_in;
    item->next = kept.next;
    item->string = kept.string;
    char *printed = cJSON_PrintUnformatted(sweep->document);
    *item = kept;
    cJSON_Delete(stand_in);
    fuzz_splice(&text, sweep->at, sweep->length, (struct fuzz_input){ printed, strlen(printed) });
    free(printed);
    sweep->visit(sweep->context, &text);
}

static void retype_below(const struct sweep *sweep, const cJSON *parent)
{
    cJSON *item;
    cJSON_ArrayForEach (item, parent) {
        if (!cJSON_IsArray(item))
            visit_with(sweep, item, repacked(item, true));
        if (!cJSON_IsObject(item))
            visit_with(sweep, item, repacked(item, false));
        visit_with(sweep, item, cJSON_IsString(item) ? cJSON_CreateNumber(1) : cJSON_CreateString("a"));
        visit_with(sweep, item, cJSON_CreateNull());
        retype_below(sweep, item);
    }
}

void fuzz_retype_each(const struct fuzz_text *text, fuzz_visitor *visit, const void *context)
{
    for (size_t at = 0; at < text->size; at++) {
        const char *start = text->bytes + at, *end;
        if (*start != '{' || (at > 0 && start[-1] != '\n'))
            continue;
        cJSON *document = cJSON_ParseWithLengthOpts(start, text->size - at, &end, false);
        if (document)
            retype_below(&(struct sweep){ text, at, (size_t)(end - start), document, visit, context }, document);
        cJSON_Delete(document);
    }
}
