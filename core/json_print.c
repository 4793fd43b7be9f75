/* cJSON prints every number as a float and reads it back to check it, which costs more than all the rest of a reply,
 * and rounds integers of sixteen digits. */
#include "core/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 1000
#define ROUNDS_TO_INFINITY 1.797693134862315e308 /* in the fifteen digits that cJSON gives it */

static _Thread_local bool memory_ran_out;

static void *allocate(size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        memory_ran_out = true;
    return memory;
}

void hone_json_watch_memory(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){ allocate, free });
}

struct printer {
    char *text; /* NULL once memory has run out */
    size_t length, capacity;
};

static void give_up(struct printer *printer)
{
    free(printer->text);
    printer->text = NULL;
}

static inline void put(struct printer *printer, const char *text, size_t length)
{
    if (printer->text && printer->length + length > printer->capacity) {
        printer->capacity = 2 * printer->length + length;
        char *grown = realloc(printer->text, printer->capacity);
        if (grown)
            printer->text = grown;
        else
            give_up(printer);
    }
    if (printer->text)
        memcpy(printer->text + printer->length, text, length);
    printer->length += length;
}

static void put_through_library(struct printer *printer, const cJSON *json)
{
    char *text = cJSON_PrintUnformatted(json);
    if (text) {
        hone_mend_utf8(text);
        put(printer, text, strlen(text));
    } else {
        give_up(printer);
    }
    free(text);
}

static void put_integer(struct printer *printer, int64_t value)
{
    char digits[24], *end = digits + sizeof digits, *start = end;
    for (int64_t rest = llabs(value); rest || start == end; rest /= 10)
        *--start = (char)('0' + rest % 10);
    if (value < 0)
        *--start = '-';
    put(printer, start, (size_t)(end - start));
}

static void put_string(struct printer *printer, char *text)
{
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' && text[plain] != '\\')
        plain++;
    if (text[plain]) {
        put_through_library(printer, &(cJSON){ .type = cJSON_String, .valuestring = text });
        return;
    }
    put(printer, "\"", 1);
    put(printer, text, plain);
    put(printer, "\"", 1);
}

static void put_value(struct printer *printer, const cJSON *json)
{
    int type = json->type & 0xff;
    if (type == cJSON_Object || type == cJSON_Array) {
        put(printer, type == cJSON_Object ? "{" : "[", 1);
        for (const cJSON *item = json->child; item; item = item->next) {
            if (type == cJSON_Object) {
                put_string(printer, item->string);
                put(printer, ":", 1);
            }
            put_value(printer, item);
            if (item->next)
                put(printer, ",", 1);
        }
        put(printer, type == cJSON_Object ? "}" : "]", 1);
    } else if (type == cJSON_String && json->valuestring) {
        put_string(printer, json->valuestring);
    } else if (type == cJSON_Raw) {
        put(printer, json->valuestring, strlen(json->valuestring));
    } else if (type == cJSON_NULL || type == cJSON_True || type == cJSON_False) {
        const char *word = type == cJSON_NULL ? "null" : type == cJSON_True ? "true" : "false";
        put(printer, word, strlen(word));
    } else if (hone_json_is_integer(json)) {
        put_integer(printer, (int64_t)json->valuedouble);
    } else if (isfinite(json->valuedouble) && fabs(json->valuedouble) >= ROUNDS_TO_INFINITY) {
        char digits[32];
        put(printer, digits, (size_t)snprintf(digits, sizeof digits, "%.17g", json->valuedouble));
    } else {
        put_through_library(printer, json);
    }
}

char *hone_json_print(const cJSON *json, size_t *length)
{
    struct printer printer = { .text = json ? malloc(FIRST_CAPACITY) : NULL, .capacity = FIRST_CAPACITY };
    if (printer.text)
        put_value(&printer, json);
    if (memory_ran_out)
        give_up(&printer);
    memory_ran_out = false;
    if (length)
        *length = printer.length;
    put(&printer, "", 1);
    /* Text that is wanted as a string is often kept. */
    char *fitted = printer.text && !length ? realloc(printer.text, printer.length) : NULL;
    return fitted ? fitted : printer.text;
}
