#include "ops/generated.h"

#include "ops/fused/graph.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define EXPR "expr"
#define EPILOGUE "epilogue"
#define MOST_IDLE 32 /* sets that nobody has a share in */

/* The operations of one subkind and back end for one expression. */
struct set {
    struct set *next; /* which was used less recently */
    const struct hone_operation *plain;
    cJSON *spelling;
    struct hone_operation *items[HONE_MAX_BUILTINS];
    size_t count, shares;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct set *latest;

static bool is_fused(const struct hone_operation *op)
{
    return strcmp(op->kind, "elementwise") == 0;
}

const char *hone_expression_attribute(const struct hone_operation *op)
{
    if (!op->builtin)
        return NULL;
    if (is_fused(op))
        return strcmp(op->subkind, "fused") == 0 ? EXPR : NULL;
    /* The simulator's GEMMs have the attribute only once an epilogue is applied, which keeps their identities. */
    bool lacks_own = op->native && strcmp(op->subkind, "gelu") != 0 && strcmp(op->subkind, "quant") != 0;
    return lacks_own || hone_json_get(hone_json_get(op->document, "attributes"), EPILOGUE) ? EPILOGUE : NULL;
}

bool hone_needs_expression(const struct hone_operation *op)
{
    return is_fused(op) && hone_expression_attribute(op);
}

/* As a problem's names are read: in any section, and in any letter case. It is empty if there is none. */
static const char *expression_of(const struct hone_operation *op, const cJSON *json)
{
    static const char *const sections[] = { "attributes", "shape", "tensors" };
    const char *name = hone_expression_attribute(op);
    for (size_t i = 0; name && i < HONE_COUNT(sections); i++) {
        const cJSON *member = cJSON_GetObjectItem(hone_json_get(json, sections[i]), name);
        if (cJSON_IsString(member))
            return member->valuestring;
    }
    return "";
}

static struct hone_fused_graph *parse(const struct hone_operation *op, const char *text, const cJSON *json,
                                      struct hone_error *err)
{
    const cJSON *tensors = hone_json_get(json, "tensors");
    return is_fused(op) ? hone_fused_parse(text, tensors ? tensors : hone_json_get(json, "shape"), err)
                        : hone_epilogue_parse(text, err);
}

static struct hone_operation *generate(const struct hone_operation *plain, const char *text, struct hone_error *err)
{
    bool fused = is_fused(plain);
    cJSON *document =
        fused ? hone_fused_document(plain->subkind, text, plain->backend, err) : cJSON_Duplicate(plain->document, true);
    if (!document && !fused)
        (void)hone_no_memory(err);
    bool made = document && (fused || hone_epilogue_apply(document, text, err) == HONE_OK);
    struct hone_operation *op = made ? hone_operation_parse(document, err) : NULL;
    cJSON_Delete(document);
    if (op)
        op->builtin = true;
    return op;
}

static void free_set(struct set *set)
{
    for (size_t i = 0; set && i < set->count; i++)
        hone_operation_free(set->items[i]);
    cJSON_Delete(set ? set->spelling : NULL);
    free(set);
}

static enum hone_status fill(struct set *set, struct hone_builtins plain, const struct hone_fused_graph *graph,
                             struct hone_error *err)
{
    *set = (struct set){ .plain = plain.items[0], .spelling = cJSON_CreateString(graph->canonical), .shares = 1 };
    if (!set->spelling)
        return hone_no_memory(err);
    for (; set->count < plain.count; set->count++) {
        if ((set->items[set->count] = generate(plain.items[set->count], graph->canonical, err)))
            continue;
        /* So that the position is one in the user's own text. */
        hone_operation_free(generate(plain.items[set->count], graph->text, err));
        return hone_failure(err);
    }
    return HONE_OK;
}

/* The caller holds the lock. */
static struct set *take(const struct hone_operation *plain, const char *spelling)
{
    struct set **link = &latest;
    while (*link && ((*link)->plain != plain || strcmp((*link)->spelling->valuestring, spelling) != 0))
        link = &(*link)->next;
    struct set *set = *link;
    if (set) {
        *link = set->next;
        set->next = latest;
        latest = set;
        set->shares++;
    }
    return set;
}

/* Generating takes milliseconds, during which other threads may go on, and may make the same set. */
static struct set *take_or_make(struct hone_builtins plain, const struct hone_fused_graph *graph,
                                struct hone_error *err)
{
    pthread_mutex_lock(&lock);
    struct set *set = take(plain.items[0], graph->canonical);
    pthread_mutex_unlock(&lock);
    if (set)
        return set;
    struct set *made = calloc(1, sizeof *made);
    if ((made ? fill(made, plain, graph, err) : hone_no_memory(err)) != HONE_OK) {
        free_set(made);
        return NULL;
    }
    pthread_mutex_lock(&lock);
    if (!(set = take(plain.items[0], graph->canonical))) {
        made->next = latest;
        set = latest = made;
    }
    pthread_mutex_unlock(&lock);
    if (set != made)
        free_set(made);
    return set;
}

enum hone_status hone_generated_share(struct hone_builtins plain, const cJSON *json, struct hone_builtins *operations,
                                      struct hone_error *err)
{
    const struct hone_operation *first = plain.items[0];
    const char *text = expression_of(first, json);
    *operations = (struct hone_builtins){ 0 };
    if (!text[0] && hone_needs_expression(first))
        return hone_fail(err, HONE_INVALID,
                         "%s needs an expression as the text of its attribute " EXPR ", as in --expr 'y = 2 * x + b'",
                         first->op);
    if (!text[0]) {
        *operations = plain;
        return HONE_OK;
    }
    struct hone_fused_graph *graph = parse(first, text, json, err);
    const struct set *set = graph ? take_or_make(plain, graph, err) : NULL;
    free(graph);
    if (!set)
        return hone_failure(err);
    *operations = (struct hone_builtins){ (const struct hone_operation *const *)set->items, set->count };
    return HONE_OK;
}

/* A release leaves at most one set too many idle. */
void hone_generated_release(struct hone_builtins operations)
{
    struct set *surplus = NULL;
    size_t idle = 0;
    pthread_mutex_lock(&lock);
    for (struct set *set = latest; set; set = set->next)
        set->shares -= (const void *)set->items == operations.items;
    for (struct set **link = &latest; *link && !surplus; link = surplus ? link : &(*link)->next) {
        if ((*link)->shares == 0 && ++idle > MOST_IDLE) {
            surplus = *link;
            *link = surplus->next;
        }
    }
    pthread_mutex_unlock(&lock);
    free_set(surplus);
}

struct hone_operation *hone_generated_copy(const struct hone_operation *plain, const cJSON *json,
                                           struct hone_error *err)
{
    struct hone_builtins operations;
    struct hone_operation *copy = NULL;
    if (hone_generated_share(hone_builtins_of(plain->op, plain->backend), json, &operations, err) != HONE_OK)
        return NULL;
    hone_error_set(err, HONE_NOT_FOUND, "%s has no built-in operation '%s'", plain->op, plain->name);
    for (size_t i = 0; i < operations.count && !copy; i++)
        if (strcmp(operations.items[i]->name, plain->name) == 0)
            copy = hone_operation_parse(operations.items[i]->document, err);
    hone_generated_release(operations);
    if (copy)
        copy->builtin = true;
    return copy;
}

static void respell(struct hone_problem *problem)
{
    const struct hone_operation *signature = problem->signature;
    pthread_mutex_lock(&lock);
    const struct set *set = latest;
    while (set && set->items[0] != signature)
        set = set->next;
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; set && i < signature->attribute_count; i++)
        if (strcmp(signature->attributes[i]->string, hone_expression_attribute(signature)) == 0)
            problem->attributes[i] = set->spelling;
}

enum hone_status hone_generated_read(const struct hone_operation *signature, const cJSON *json,
                                     struct hone_problem *problem, struct hone_error *err)
{
    const char *text = expression_of(signature, json);
    HONE_TRY(hone_problem_parse(signature, json, problem, err));
    if (!text[0] && !(signature->builtin && is_fused(signature)))
        return HONE_OK;
    const char *given = cJSON_GetStringValue(hone_problem_attribute(problem, EXPR));
    if (!text[0] && given && given[0])
        return hone_fail(err, HONE_INVALID, "%s is a fixed expression; give your own to elementwise/fused",
                         signature->op);
    struct hone_fused_graph *graph = text[0] ? parse(signature, text, json, err) : hone_fused_of_problem(problem, err);
    enum hone_status status = !graph    ? hone_failure(err)
                              : text[0] ? hone_fused_bind_problem(graph, problem, err)
                                        : HONE_OK;
    free(graph);
    respell(problem);
    return status;
}
