/* core/error.h: a code for programs and a message for people. */
#ifndef HONE_CORE_ERROR_H
#define HONE_CORE_ERROR_H

/* The numbers are the protocol's error codes: add to the end. */
enum hone_status {
    HONE_OK,
    HONE_INVALID,     /* the input is wrong */
    HONE_UNSUPPORTED, /* the input is well formed, but nothing here can run it */
    HONE_NOT_FOUND,
    HONE_NOMEM,
    HONE_IO,
    HONE_DEVICE,
    HONE_DENIED, /* the caller lacks the right */
};

struct hone_error {
    enum hone_status code;
    char message[1024];
};

__attribute__((format(printf, 3, 4))) void hone_error_set(struct hone_error *err, enum hone_status code,
                                                          const char *fmt, ...);

/* Puts "context: " before the message. */
__attribute__((format(printf, 2, 3))) void hone_error_prefix(struct hone_error *err, const char *fmt, ...);

/* Fills `err` and yields `code`: return hone_fail(err, HONE_INVALID, "tile %u exceeds %u", tile, max);
 * These are macros so that static analysis sees which status comes back. */
#define hone_fail(err, code, ...) (hone_error_set(err, code, __VA_ARGS__), (enum hone_status)(code))
#define hone_no_memory(err) hone_fail(err, HONE_NOMEM, "out of memory")

/* The status of a call that returned NULL and filled `err`. */
static inline enum hone_status hone_failure(const struct hone_error *err)
{
    return err->code != HONE_OK ? err->code : HONE_IO;
}

/* Returns a failed call's status from a function that holds no resources. */
#define HONE_TRY(call)                                                                                                 \
    do {                                                                                                               \
        enum hone_status tried_ = (call);                                                                              \
        if (tried_ != HONE_OK)                                                                                         \
            return tried_;                                                                                             \
    } while (0)

/* The same, adding context to the message. */
#define HONE_TRY_IN(call, err, ...)                                                                                    \
    do {                                                                                                               \
        enum hone_status tried_ = (call);                                                                              \
        if (tried_ != HONE_OK) {                                                                                       \
            hone_error_prefix(err, __VA_ARGS__);                                                                       \
            return tried_;                                                                                             \
        }                                                                                                              \
    } while (0)

#define HONE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#endif
