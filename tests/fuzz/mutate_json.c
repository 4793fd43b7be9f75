#include "tests/fuzz/mutate.h"

#include <stdlib.h>
#include <string.h>

#define MOST_COPIES 70 /* just past the limits on arguments and parameters */

struct place {
    cJSON *parent, *item;
    size_t seen;
};

/* The object that starts some line of `text`, and where it lies; or NULL. */
static cJSON *pick_document(struct fuzz_mutator *mutator, struct fuzz_input text, size_t *at, size_t *length)
{
    const char *end;
    size_t seen = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.text[i] == '{' && (i == 0 || text.text[i - 1] == '\n') && fuzz_below(mutator, ++seen) == 0)
            *at = i;
    cJSON *json = seen ? cJSON_ParseWithLengthOpts(text.text + *at, text.size - *at, &end, false) : NULL;
    *length = json ? (size_t)(end - text.text) - *at : 0;
    return json;
}

/* Any item below `parent`, each as likely. With a `name`, one whose parent has that name, where there is one. */
static void pick_place(struct fuzz_mutator *mutator, cJSON *parent, const char *name, struct place *place)
{
    cJSON *item;
    bool wanted = !name || strcmp(parent->string ? parent->string : "", name) == 0;
    cJSON_ArrayForEach (item, parent) {
        if (wanted && fuzz_below(mutator, ++place->seen) == 0)
            *place = (struct place){ parent, item, place->seen };
        pick_place(mutator, item, name, place);
    }
}

static cJSON *new_value(struct fuzz_mutator *mutator)
{
    switch (fuzz_below(mutator, 4)) {
    case 0:
        return cJSON_CreateRaw(fuzz_pick_number(mutator).text);
    case 1:
        return cJSON_CreateRaw(
            fuzz_pick_word(mutator, "null true false [] {} \"\" [1] [[]] [null] {\"\":1} \"\\n\" \"\\u0000\" ").text);
    default:
        return cJSON_CreateString(fuzz_pick_word(mutator, mutator->dictionary).text);
    }
}

static cJSON *changed_value(struct fuzz_mutator *mutator, const cJSON *item)
{
    struct fuzz_text text = { .size = 0 };
    if (cJSON_IsNumber(item))
        return cJSON_CreateRaw(fuzz_pick_number(mutator).text);
    if (!cJSON_IsString(item))
        return new_value(mutator);
    fuzz_splice(&text, 0, 0, (struct fuzz_input){ item->valuestring, strlen(item->valuestring) });
    fuzz_mutate_text(mutator, &text);
    return cJSON_CreateString(text.bytes);
}

static void add(cJSON *parent, const char *name, cJSON *item)
{
    if (cJSON_IsObject(parent))
        cJSON_AddItemToObject(parent, name ? name : "", item);
    else
        cJSON_AddItemToArray(parent, item);
}

static void replace(struct place place, cJSON *item)
{
    free(item->string);
    item->string = place.item->string ? strdup(place.item->string) : NULL;
    cJSON_ReplaceItemViaPointer(place.parent, place.item, item);
}

/* Numbered names get the copies past the checks for repeats. */
static void multiply(struct fuzz_mutator *mutator, struct place place)
{
    for (size_t i = fuzz_below(mutator, 4) ? 1 : fuzz_below(mutator, MOST_COPIES); i > 0; i--) {
        struct hone_label name = { "" };
        cJSON *copy = cJSON_Duplicate(place.item, true);
        hone_append(name.text, sizeof name.text, "%s%.0zu", place.item->string ? place.item->string : "x", i - 1);
        if (hone_json_get(copy, "name") || hone_json_get(copy, "Name"))
            cJSON_ReplaceItemInObject(copy, hone_json_get(copy, "name") ? "name" : "Name",
                                      cJSON_CreateString(name.text));
        add(place.parent, name.text, copy);
    }
}

/* Takes over an item from the same kind of place in the donor. */
static void graft(struct fuzz_mutator *mutator, struct place place)
{
    struct place source = { 0 };
    size_t at = 0, length;
    cJSON *donor = pick_document(mutator, mutator->donor, &at, &length);
    if (donor)
        pick_place(mutator, donor, place.parent->string ? place.parent->string : "", &source);
    if (source.item && source.item->string && cJSON_IsObject(place.parent))
        hone_json_put_copy(place.parent, source.item->string, source.item);
    else if (source.item)
        add(place.parent, source.item->string, cJSON_Duplicate(source.item, true));
    cJSON_Delete(donor);
}

static void change(struct fuzz_mutator *mutator, struct place place)
{
    struct hone_label word = fuzz_pick_word(mutator, mutator->dictionary);
    cJSON *wrapper;
    switch (fuzz_below(mutator, 12)) {
    case 0:
        cJSON_Delete(cJSON_DetachItemViaPointer(place.parent, place.item));
        break;
    case 1:
        add(place.parent, word.text, cJSON_DetachItemViaPointer(place.parent, place.item));
        break;
    case 2:
        add(place.parent, word.text, new_value(mutator));
        break;
    case 3:
        wrapper = fuzz_below(mutator, 2) ? cJSON_CreateArray() : cJSON_CreateObject();
        add(wrapper, word.text, cJSON_Duplicate(place.item, true));
        replace(place, wrapper);
        break;
    case 4:
        multiply(mutator, place);
        break;
    case 5:
    case 6:
        graft(mutator, place);
        break;
    case 7:
    case 8:
        replace(place, new_value(mutator));
        break;
    default:
        replace(place, changed_value(mutator, place.item));
    }
}

void fuzz_mutate(struct fuzz_mutator *mutator, struct fuzz_text *text)
{
    struct place place = { 0 };
    size_t at = 0, length;
    cJSON *json = pick_document(mutator, (struct fuzz_input){ text->bytes, text->size }, &at, &length);
    if (json && fuzz_below(mutator, 8))
        pick_place(mutator, json, NULL, &place);
    if (place.item) {
        change(mutator, place);
        char *printed = cJSON_PrintUnformatted(json);
        fuzz_splice(text, at, length, (struct fuzz_input){ printed, strlen(printed) });
        free(printed);
    } else {
        fuzz_mutate_text(mutator, text);
    }
    cJSON_Delete(json);
}
