/* The operations that are kept for expressions. */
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
    struct hone_builtins again = share(" y = (2.0 * x);\n");
    assert_ptr_equal(again.items[0], held.items[0]);
    assert_string_not_equal(other.items[0]->identity.text, held.items[0]->identity.text);
    hone_generated_release(again);
    hone_generated_release(other);
    hone_generated_release(held);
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
        cmocka_unit_test(memory_does_not_grow_with_the_expressions_asked),
    };
    return cmocka_run_group_tests_name("generated", tests, NULL, NULL);
}
