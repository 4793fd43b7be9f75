/* The operations that are kept for expressions. */
#include "core/random.h"
#include "ops/fused/graph.h"
#include "ops/generated.h"
#include "tests/support/test.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>

static struct hone_builtins share(const char *expr)
{
    struct hone_builtins operations;
    struct hone_error err;
    cJSON *problem = cJSON_CreateObject();
    cJSON_AddStringToObject(cJSON_AddObjectToObject(problem, "attributes"), "expr", expr);
    hone_generated_share(hone_builtins_of("elementwise/fused", "opencl"), problem, &operations, &err);
    cJSON_Delete(problem);
    return operations;
}

static void *ask_for_many(void *first)
{
    for (int i = 0; i < 80; i++) {
        char expr[32];
        snprintf(expr, sizeof expr, "y = x + %d", *(const int *)first + i);
        struct hone_builtins operations = share(expr);
        if (operations.count == 0)
            return first;
        hone_generated_release(operations);
    }
    return NULL;
}

static void spellings_share_operations_that_last_while_they_are_held(void **state)
{
    struct hone_builtins held = share("y=2*x"), other = share("y=3*x");
    pthread_t threads[2];
    int first = 0;
    for (size_t i = 0; i < HONE_COUNT(threads); i++)
        pthread_create(&threads[i], NULL, ask_for_many, &first);
    for (size_t i = 0; i < HONE_COUNT(threads); i++) {
        void *failure;
        pthread_join(threads[i], &failure);
        assert_null(failure);
    }
    struct hone_builtins again = share(" y =\u00a0(2.0 * x);\n");
    assert_ptr_equal(again.items[0], held.items[0]);
    assert_string_not_equal(other.items[0]->identity.text, held.items[0]->identity.text);
    hone_generated_release(again);
    hone_generated_release(other);
    hone_generated_release(held);
}

/* A random expression, and the same with brackets added wherever they can change nothing. */
static void draw(uint64_t *random, int depth, const char **plain, const char **padded)
{
    static const char *const forms[] = {
        "%s + %s", "%s - %s", "%s * %s",  "%s / %s",   "%s ** %s",        "%s < %s",
        "%s & %s", "%s | %s", "%s or %s", "%s and %s", "%s if c else %s", "max(%s, %s)"
    };
    static const char *const leaves[] = { "a", "b", "2" }, *const prefixes[] = { "", "", "", "-", "not " };
    const char *texts[2][2];
    if (depth == 0) {
        *plain = leaves[hone_random_below(random, HONE_COUNT(leaves))];
        *padded = format("(%s)", *plain);
        return;
    }
    for (int side = 0; side < 2; side++)
        draw(random, (int)hone_random_below(random, (uint64_t)depth), &texts[0][side], &texts[1][side]);
    const char *form = forms[hone_random_below(random, HONE_COUNT(forms))];
    const char *prefix = prefixes[hone_random_below(random, HONE_COUNT(prefixes))];
    bool bracketed = hone_random_below(random, 4) > 0;
    *plain = format(bracketed ? "(%s%s)" : "%s%s", prefix, format(form, texts[0][0], texts[0][1]));
    *padded = format(bracketed ? "((%s%s))" : "%s%s", prefix, format(form, texts[1][0], texts[1][1]));
}

static struct hone_fused_graph *parse(const char *text)
{
    struct hone_error err;
    struct hone_fused_graph *graph = hone_fused_parse(text, NULL, &err);
    if (!graph)
        give_up("%s: %s", text, err.message);
    return graph;
}

static void a_spelling_loses_only_the_brackets_that_change_nothing(void **state)
{
    uint64_t random = 7;
    for (int i = 0; i < 1500; i++) {
        const char *plain, *padded;
        draw(&random, 4, &plain, &padded);
        struct hone_fused_graph *given = parse(format("y = %s", plain)), *other = parse(format("y = (%s)", padded));
        struct hone_fused_graph *spelled = parse(given->canonical);
        assert_string_equal(other->canonical, given->canonical);
        assert_string_equal(spelled->canonical, given->canonical);
        assert_int_equal(spelled->call_count, given->call_count);
        for (size_t c = 0; c < given->call_count; c++) {
            assert_ptr_equal(spelled->calls[c].kind, given->calls[c].kind);
            assert_memory_equal(spelled->calls[c].inputs, given->calls[c].inputs,
                                given->calls[c].input_count * sizeof(unsigned));
        }
        free(given);
        free(other);
        free(spelled);
    }
}

static size_t heap_bytes(void)
{
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}

static void memory_does_not_grow_with_the_expressions_asked(void **state)
{
    if (heap_bytes() == 0) /* A sanitizer has its own heap. */
        skip();
    assert_null(ask_for_many(&(int){ 1000 }));
    size_t settled = heap_bytes();
    assert_null(ask_for_many(&(int){ 2000 }));
    assert_null(ask_for_many(&(int){ 3000 }));
    assert_in_range(heap_bytes(), 0, settled + settled / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_share_operations_that_last_while_they_are_held),
        cmocka_unit_test_teardown(a_spelling_loses_only_the_brackets_that_change_nothing, release_kept),
        cmocka_unit_test(memory_does_not_grow_with_the_expressions_asked),
    };
    return cmocka_run_group_tests_name("generated", tests, NULL, NULL);
}
