/* tests/support/test.h: cmocka, with assertions on text and JSON. */
#ifndef HONE_TESTS_SUPPORT_TEST_H
#define HONE_TESTS_SUPPORT_TEST_H

#include "core/json.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

/* cmocka's own failures are not declared noreturn, so compilers and analysers look past them. */
#define give_up(...)                                                                                                   \
    do {                                                                                                               \
        fail_msg(__VA_ARGS__);                                                                                         \
        abort();                                                                                                       \
    } while (0)

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);

/* What these return lives until release_kept(), which home_teardown() calls. */
__attribute__((format(printf, 1, 2), returns_nonnull)) char *format(const char *fmt, ...);
__attribute__((format(printf, 1, 0), returns_nonnull)) char *vformat(const char *fmt, va_list args);
__attribute__((returns_nonnull)) void *kept_memory(size_t size);
cJSON *keep_json(cJSON *json);
cJSON *parse_json(const char *text); /* Fails the test unless `text` is one JSON document. */
char *print_json(const cJSON *json);
int release_kept(void **state);

/* Formats the calling function's own `fmt` and arguments. */
#define FORMAT_ARGUMENTS(text, fmt)                                                                                    \
    do {                                                                                                               \
        va_list args_;                                                                                                 \
        va_start(args_, fmt);                                                                                          \
        (text) = vformat(fmt, args_);                                                                                  \
        va_end(args_);                                                                                                 \
    } while (0)

/* The item at a path such as "results.0.shape.m". Each fails the test if there is none, or it has another type. */
const cJSON *json_at(const cJSON *json, const char *path);
const char *text_at(const cJSON *json, const char *path);
long long integer_at(const cJSON *json, const char *path);
int size_at(const cJSON *json, const char *path);

/* JSON text with ' in place of ", which reads better inside a C string. */
char *quoted(const char *text);

#endif
