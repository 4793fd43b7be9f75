#include "core/alignment.h"

#include "core/operation_names.h"

#include <stdio.h>
#include <string.h>

#define DEFAULT_DIVISIBILITY 16

const cJSON hone_alignment_default = { .type = cJSON_String, .string = HONE_UNALIGNED, .valuestring = "none" };

static uint64_t bit(size_t position)
{
    return UINT64_C(1) << position;
}

/* The views of a storage lie at multiples of the device's alignment in it, so they are aligned or not together. */
static uint64_t with_views(const struct hone_placement *placement, uint64_t mask)
{
    uint64_t views = 0;
    for (; mask; mask &= mask - 1)
        views |= placement->views[__builtin_ctzll(mask)];
    return views;
}

static bool is_input_or_output(const cJSON *arg)
{
    int access = hone_name_index(hone_json_text(arg, "access", ""), hone_access_names, HONE_ACCESS_COUNT);
    return !hone_json_get(arg, "value") && access >= 0 && access != HONE_WORKSPACE;
}

/* hone_args_parse() reports whatever is wrong with the arguments. */
enum hone_status hone_placement_parse(struct hone_operation *op, struct hone_error *err)
{
    struct hone_placement *placement = &op->placement;
    const char *storages[HONE_MAX_ARGS] = { NULL };
    double given = hone_json_number(op->document, "divisibility", DEFAULT_DIVISIBILITY);
    for (placement->divisibility = 1; placement->divisibility != given; placement->divisibility *= 2)
        if (placement->divisibility == HONE_MAX_DIVISIBILITY)
            return hone_fail(err, HONE_INVALID, "divisibility: must be a power of two from 1 to %d bytes, not %g",
                             HONE_MAX_DIVISIBILITY, given);
    const cJSON *args = hone_json_get(op->document, "launches") ? hone_json_get(op->document, "args") : NULL;
    size_t i = 0;
    for (const cJSON *arg = args ? args->child : NULL; arg && i < HONE_MAX_ARGS; arg = arg->next, i++) {
        if (!is_input_or_output(arg))
            continue;
        placement->names[i] = hone_json_text(arg, "name", "");
        storages[i] = hone_json_text(arg, "storage", placement->names[i]);
        for (size_t j = 0; j <= i; j++) {
            if (storages[j] && strcmp(storages[j], storages[i]) == 0) {
                placement->views[i] |= bit(j);
                placement->views[j] |= bit(i);
            }
        }
        if (hone_json_is(arg, "specialisation", hone_treatment_names[HONE_DO_NOT_SPECIALISE]))
            placement->unspecialised |= bit(i);
    }
    placement->unspecialised = with_views(placement, placement->unspecialised);
    return HONE_OK;
}

void hone_alignment_declare(struct hone_operation *op)
{
    if (hone_json_get(op->document, "launches") && !hone_document_declares(op->document, HONE_UNALIGNED))
        op->attributes[op->attribute_count++] = &hone_alignment_default;
}

/* The position of the buffer called `name`, in another letter case if that is unambiguous; or -1. */
static int find_buffer(const struct hone_placement *placement, const char *name)
{
    int found = -1, matches = 0;
    for (int i = 0; i < HONE_MAX_ARGS; i++) {
        if (!placement->names[i] || strcasecmp(placement->names[i], name) != 0)
            continue;
        if (strcmp(placement->names[i], name) == 0)
            return i;
        found = i;
        matches++;
    }
    return matches == 1 ? found : -1;
}

static enum hone_status add_buffer(const struct hone_operation *signature, const char *name, uint64_t *mask,
                                   struct hone_error *err)
{
    const char *known[HONE_MAX_ARGS];
    size_t count = 0;
    int position = find_buffer(&signature->placement, name);
    if (position >= 0 || strcasecmp(name, "all") == 0)
        *mask |= position >= 0 ? bit((size_t)position) : UINT64_MAX;
    if (position >= 0 || strcasecmp(name, "all") == 0 || strcasecmp(name, hone_alignment_default.valuestring) == 0)
        return HONE_OK;
    for (size_t i = 0; i < HONE_MAX_ARGS; i++)
        if (signature->placement.names[i])
            known[count++] = signature->placement.names[i];
    return hone_fail(err, HONE_INVALID, "%s has no input or output '%s'; %s", signature->op, name,
                     hone_suggest(name, known, count).text);
}

/* What is not specialised makes no other problem. */
static uint64_t canonical(const struct hone_placement *placement, uint64_t mask)
{
    return with_views(placement, mask) & ~placement->unspecialised;
}

enum hone_status hone_alignment_parse(const char *text, struct hone_problem *problem, struct hone_error *err)
{
    uint64_t mask = 0;
    while (*(text += strspn(text, ", "))) {
        char name[256];
        size_t length = strcspn(text, ",");
        while (text[length - 1] == ' ')
            length--;
        snprintf(name, sizeof name, "%.*s", (int)(length < sizeof name ? length : sizeof name), text);
        HONE_TRY(add_buffer(problem->signature, name, &mask, err));
        text += length;
    }
    problem->unaligned = canonical(&problem->signature->placement, mask);
    return HONE_OK;
}

/* In the order of the names, which outlasts a change in that of the arguments. */
static struct hone_unaligned spell(const struct hone_placement *placement, uint64_t mask)
{
    struct hone_unaligned list = { "" };
    while (mask) {
        int first = __builtin_ctzll(mask);
        for (uint64_t rest = mask; rest; rest &= rest - 1)
            if (strcmp(placement->names[__builtin_ctzll(rest)], placement->names[first]) < 0)
                first = __builtin_ctzll(rest);
        hone_append(list.text, sizeof list.text, "%s%s", list.text[0] ? "," : "", placement->names[first]);
        mask &= ~bit((size_t)first);
    }
    return list;
}

struct hone_unaligned hone_alignment_text(const struct hone_problem *problem)
{
    return spell(&problem->signature->placement, problem->unaligned);
}

bool hone_alignment_serves(const struct hone_problem *tuned, const struct hone_problem *asked)
{
    return (asked->unaligned & ~tuned->unaligned) == 0;
}

/* For each argument, the position of the signature's that plays its part, or -1. Arguments that were not read, or that
 * do not pair, are known by their names alone. */
static void find_roles(const struct hone_binding *binding, int roles[HONE_MAX_ARGS])
{
    const struct hone_operation *op = binding->op, *signature = binding->problem->signature;
    struct hone_error ignored;
    if (op->arg_count && hone_args_pair(op, signature, roles, &ignored) == HONE_OK)
        return;
    for (size_t i = 0; i < HONE_MAX_ARGS; i++)
        roles[i] = op->placement.names[i] ? find_buffer(&signature->placement, op->placement.names[i]) : -1;
}

const char *hone_buffer_role(const struct hone_binding *binding, size_t position)
{
    int roles[HONE_MAX_ARGS];
    find_roles(binding, roles);
    return roles[position] < 0 ? NULL : binding->problem->signature->args[roles[position]].name;
}

enum hone_status hone_alignment_bind(struct hone_binding *binding, struct hone_error *err)
{
    const struct hone_operation *op = binding->op, *signature = binding->problem->signature;
    uint64_t theirs = binding->problem->unaligned | signature->placement.unspecialised, ours = 0;
    int roles[HONE_MAX_ARGS];
    if (op->placement.divisibility > signature->placement.divisibility)
        return hone_fail(err, HONE_UNSUPPORTED, "its divisibility is %u bytes, but that of %s is only %u",
                         op->placement.divisibility, signature->op, signature->placement.divisibility);
    if (theirs)
        find_roles(binding, roles);
    for (size_t i = 0; theirs && i < HONE_MAX_ARGS; i++)
        if (roles[i] < 0 || theirs & bit((size_t)roles[i]))
            ours |= op->placement.views[i];
    for (size_t i = 0; i < HONE_MAX_ARGS; i++)
        binding->slots[HONE_SLOT_ALIGNED + i] = hone_bool(!(ours & bit(i)));
    return HONE_OK;
}

bool hone_is_aligned(const struct hone_binding *binding, size_t position)
{
    return binding->slots[HONE_SLOT_ALIGNED + position].integer;
}
