/* An answer's launch plan, from the JSON of core/plan_json.h to the structs of hone.h. */
#include "client/library/entry.h"

#include <stdlib.h>
#include <string.h>

static size_t size_in(const cJSON *object, const char *key)
{
    return (size_t)hone_json_number(object, key, 0);
}

static enum hone_argument_kind kind_of(const cJSON *json)
{
    static const char *const kinds[] = {
        [HONE_ARGUMENT_INPUT] = "read",
        [HONE_ARGUMENT_OUTPUT] = "write",
        [HONE_ARGUMENT_INPUT_OUTPUT] = "read_write",
        [HONE_ARGUMENT_WORKSPACE] = "workspace",
        [HONE_ARGUMENT_LOCAL] = "local",
    };
    int kind =
        hone_name_index(hone_json_text(json, "access", hone_json_text(json, "class", "")), kinds, HONE_COUNT(kinds));
    return kind < 0 ? HONE_ARGUMENT_SCALAR : (enum hone_argument_kind)kind;
}

static void read_value(struct hone_entry *entry, const char *hex, struct hone_argument *argument)
{
    unsigned char *value = hex[0] ? hone_entry_room(entry, strlen(hex) / 2, 1) : NULL;
    argument->value = value;
    for (; value && hex[0] && hex[1]; hex += 2)
        value[argument->value_bytes++] = (unsigned char)strtoul((char[]){ hex[0], hex[1], '\0' }, NULL, 16);
}

static void read_argument(struct hone_entry *entry, const cJSON *json, struct hone_argument *argument)
{
    *argument = (struct hone_argument){
        .name = hone_entry_text(entry, hone_json_text(json, "role", hone_json_text(json, "name", ""))),
        .dtype = hone_entry_text(entry, hone_json_text(json, "dtype", "")),
        .kind = kind_of(json),
        .bytes = size_in(json, "bytes"),
        .storage = size_in(json, "storage"),
        .offset = size_in(json, "offset_bytes"),
        .alignment = (size_t)hone_json_number(json, "alignment", 1),
    };
    read_value(entry, hone_json_text(json, "hex", hone_json_text(json, "fill_hex", "")), argument);
}

static size_t read_sizes(const cJSON *list, size_t sizes[3])
{
    size_t count = 0;
    for (const cJSON *item = list ? list->child : NULL; item && count < 3; item = item->next)
        sizes[count++] = (size_t)item->valuedouble;
    return count;
}

static enum hone_status read_launch(struct hone_entry *entry, const cJSON *json, const char *const *names,
                                    struct hone_kernel_launch *launch, struct hone_error *err)
{
    const cJSON *name, *passed = hone_json_get(json, "args");
    size_t *positions = hone_entry_room(entry, (size_t)cJSON_GetArraySize(passed), sizeof *positions);
    if (!positions)
        return hone_no_memory(err);
    launch->kernel = hone_entry_text(entry, hone_json_text(json, "kernel", ""));
    launch->dimensions = (unsigned)read_sizes(hone_json_get(json, "global"), launch->global);
    read_sizes(hone_json_get(json, "local"), launch->local);
    launch->arguments = positions;
    cJSON_ArrayForEach (name, passed) {
        int at = cJSON_IsString(name) ? hone_name_index(name->valuestring, names, entry->answer.argument_count) : -1;
        if (at < 0)
            return hone_fail(err, HONE_IO, "the plan passes %s an argument that it does not list", launch->kernel);
        positions[launch->argument_count++] = (size_t)at;
    }
    return HONE_OK;
}

enum hone_status hone_entry_read_plan(struct hone_entry *entry, const cJSON *plan, struct hone_error *err)
{
    struct hone_answer *answer = &entry->answer;
    const char *text = hone_json_text(plan, "source_text", NULL), *names[HONE_MAX_ARGS];
    const cJSON *item, *args = hone_json_get(plan, "args"), *steps = hone_json_get(plan, "launches");
    const cJSON *specialisation = hone_json_get(plan, "specialisation");
    if (!text)
        return HONE_OK;
    if (cJSON_GetArraySize(args) > HONE_MAX_ARGS || cJSON_GetArraySize(steps) > HONE_MAX_LAUNCHES)
        return hone_fail(err, HONE_UNSUPPORTED, "the plan is larger than this libhone allows; upgrade it");

    struct hone_argument *arguments = hone_entry_room(entry, (size_t)cJSON_GetArraySize(args), sizeof *arguments);
    struct hone_kernel_launch *launches = hone_entry_room(entry, (size_t)cJSON_GetArraySize(steps), sizeof *launches);
    entry->source = hone_source_share(text, hone_json_text(plan, "options", ""));
    if (!arguments || !launches || !entry->source)
        return hone_no_memory(err);
    entry->divisibility = (size_t)hone_json_number(specialisation, "divisibility", 1);
    answer->source = entry->source->text;
    answer->build_options = entry->source->options;
    answer->specialisation_key = hone_entry_text(entry, hone_json_text(specialisation, "kernel", ""));
    answer->arguments = arguments;
    answer->launches = launches;
    cJSON_ArrayForEach (item, args) {
        names[answer->argument_count] = hone_json_text(item, "name", "");
        read_argument(entry, item, &arguments[answer->argument_count++]);
    }
    cJSON_ArrayForEach (item, steps)
        HONE_TRY(read_launch(entry, item, names, &launches[answer->launch_count++], err));
    return HONE_OK;
}
