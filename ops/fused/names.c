/* The part of ops/fused/parser.h that keeps the names, and adds tensors and calls to the graph. */
#include "ops/fused/parser.h"

#include "core/alignment.h"

#include <math.h>
#include <string.h>

static const char *const attribute_names[] = { "expr", "cache", "flush_mib", HONE_UNALIGNED };

/* The generated source and document have names with these endings for each tensor. */
static const char *const macro_endings[] = { "_DTYPE", "_LAYOUT", "_aligned" };

static enum hone_place place_of(char letter)
{
    return letter == 'M' ? HONE_IN_MEMORY : letter == 'm' ? HONE_IN_MASK : HONE_IN_VECTOR;
}

static bool is_same(const struct hone_fused_call *a, const struct hone_fused_call *b)
{
    return a->kind == b->kind && memcmp(a->inputs, b->inputs, a->input_count * sizeof *a->inputs) == 0 &&
           a->constant == b->constant && !signbit(a->constant) == !signbit(b->constant);
}

enum hone_status hone_parser_constant(struct hone_parser *parser, double constant, size_t at, unsigned *output)
{
    return hone_parser_call(
        parser, (struct hone_fused_call){ hone_call_named("constant"), .constant = constant, .at = at }, output);
}

/* As in Python, a number is true unless it is 0, and true counts as 1. */
static enum hone_status move_to(struct hone_parser *parser, enum hone_place place, size_t at, unsigned *value)
{
    if (parser->graph->tensors[*value].place == place)
        return HONE_OK;
    bool to_mask = place == HONE_IN_MASK;
    struct hone_fused_call call = { hone_call_named(to_mask ? "not_equal" : "select"), { *value }, .at = at };
    HONE_TRY(hone_parser_constant(parser, to_mask ? 0 : 1, at, &call.inputs[1]));
    HONE_TRY(hone_parser_constant(parser, 0, at, &call.inputs[2]));
    return hone_parser_call(parser, call, value);
}

enum hone_status hone_parser_call(struct hone_parser *parser, struct hone_fused_call call, unsigned *output)
{
    struct hone_fused_graph *graph = parser->graph;
    enum hone_call_role role = call.kind->role;
    if (parser->is_epilogue && (role == HONE_CALL_REDUCE || (role == HONE_CALL_CONSTANT && call.kind->spelling[0])))
        return hone_parser_refuse(parser, call.at, "an epilogue sees one element at a time, so it has no %s",
                                  role == HONE_CALL_REDUCE ? "reductions along rows" : call.kind->spelling);
    for (; call.kind->takes[call.input_count]; call.input_count++)
        HONE_TRY(
            move_to(parser, place_of(call.kind->takes[call.input_count]), call.at, &call.inputs[call.input_count]));
    for (size_t i = 0; i < graph->call_count && role != HONE_CALL_STORE; i++) {
        *output = graph->calls[i].output;
        if (is_same(&graph->calls[i], &call))
            return HONE_OK;
    }
    if (graph->call_count == HONE_FUSED_MAX_CALLS)
        return hone_parser_refuse(parser, call.at, "the expression passes the limit of %d calls", HONE_FUSED_MAX_CALLS);
    if (role != HONE_CALL_STORE) {
        call.output = (unsigned)graph->tensor_count++;
        graph->tensors[call.output].place = place_of(call.kind->gives);
    }
    graph->calls[graph->call_count++] = call;
    *output = call.output;
    return HONE_OK;
}

struct hone_fused_name *hone_name_find(struct hone_parser *parser, const char *text)
{
    for (size_t i = 0; i < parser->name_count; i++)
        if (strcmp(parser->names[i].token.text, text) == 0)
            return &parser->names[i];
    return NULL;
}

enum hone_status hone_name_add(struct hone_parser *parser, struct hone_fused_name name)
{
    struct hone_fused_tensor *tensor = &parser->graph->tensors[name.value];
    if (parser->name_count == HONE_FUSED_MAX_NAMES)
        return hone_parser_refuse(parser, name.token.at, "there are more names than the limit of %d",
                                  HONE_FUSED_MAX_NAMES);
    parser->names[parser->name_count++] = name;
    if (!tensor->name[0])
        memcpy(tensor->name, name.token.text, sizeof tensor->name);
    return HONE_OK;
}

static enum hone_status check_tensor_name(struct hone_parser *parser, const struct hone_token *token)
{
    const char *ending = strrchr(token->text, '_');
    if (hone_name_index(token->text, attribute_names, HONE_COUNT(attribute_names)) >= 0)
        return hone_parser_refuse(parser, token->at, "'%s' is an attribute; give the tensor another name", token->text);
    if (ending && hone_name_index(ending, macro_endings, HONE_COUNT(macro_endings)) >= 0)
        return hone_parser_refuse(parser, token->at, "a tensor's name cannot end in %s", ending);
    return HONE_OK;
}

static enum hone_status add_to_memory(struct hone_parser *parser, const struct hone_token *token, bool is_output,
                                      unsigned *position)
{
    struct hone_fused_graph *graph = parser->graph;
    HONE_TRY(check_tensor_name(parser, token));
    if (graph->memory_count == HONE_MAX_TENSORS)
        return hone_parser_refuse(parser, token->at, "there are more inputs and outputs than the limit of %d",
                                  HONE_MAX_TENSORS);
    *position = graph->memory[graph->memory_count++] = (unsigned)graph->tensor_count++;
    graph->input_count += !is_output;
    struct hone_fused_tensor *tensor = &graph->tensors[*position];
    *tensor = (struct hone_fused_tensor){ HONE_IN_MEMORY, .is_output = is_output, .config = { HONE_FP32, HONE_ROW } };
    memcpy(tensor->name, token->text, sizeof tensor->name);
    return HONE_OK;
}

enum hone_status hone_name_read(struct hone_parser *parser, const struct hone_token *token, unsigned *value)
{
    struct hone_fused_name *known = hone_name_find(parser, token->text);
    if (known) {
        known->is_read = true;
        *value = known->value;
        return HONE_OK;
    }
    if (parser->is_epilogue && strcmp(token->text, "C") == 0)
        return hone_parser_refuse(
            parser, token->at, "an epilogue cannot read C; the GEMM's result is acc, to which beta=1 adds the old C");
    struct hone_fused_call load = { hone_call_named("load"), .at = token->at };
    HONE_TRY(add_to_memory(parser, token, false, &load.inputs[0]));
    HONE_TRY(hone_parser_call(parser, load, value));
    return hone_name_add(parser, (struct hone_fused_name){ *token, *value, .is_input = true, .is_read = true });
}

enum hone_status hone_name_store(struct hone_parser *parser, const struct hone_fused_name *name)
{
    struct hone_fused_call store = { hone_call_named("store"), { name->value }, .at = name->token.at };
    HONE_TRY(add_to_memory(parser, &name->token, true, &store.output));
    return hone_parser_call(parser, store, &store.output);
}
