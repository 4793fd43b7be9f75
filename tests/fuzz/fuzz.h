/* tests/fuzz/fuzz.h: targets that give any bytes to hone's parsers, and abort where a property does not hold.
 * docs/fuzzing.md lists the properties. */
#ifndef HONE_TESTS_FUZZ_FUZZ_H
#define HONE_TESTS_FUZZ_FUZZ_H

#include "core/operation.h"

#define FUZZ_MAX_BYTES 8192

/* A zero byte follows the text, and may also stand inside it. */
struct fuzz_input {
    const char *text;
    size_t size;
};

struct fuzz_target {
    void (*run)(struct fuzz_input input);
    const char *dictionary; /* words with a space after each */
};

extern const struct fuzz_target fuzz_request, fuzz_reply, fuzz_expression, fuzz_operation, fuzz_t1, fuzz_recording,
    fuzz_shapes, fuzz_plan;

/* sandbox.c. While a target runs, files outside its folder do not exist, and starting a program is a finding. */

void fuzz_run(const struct fuzz_target *target, const void *data, size_t size);

/* A file of the folder, which is HONE_HOME too, and is removed at a normal exit. */
struct fuzz_path {
    char text[512];
};
struct fuzz_path fuzz_path(const char *name);
struct fuzz_path fuzz_write(const char *name, struct fuzz_input content);

/* Lines of four dashes divide an input into files, which take these names in turn. Gives the path of the first. */
struct fuzz_path fuzz_write_parts(const char *const *names, size_t count, struct fuzz_input input);

/* From now on, every worker that is started is a socket that says this, and hangs up. It is borrowed. */
void fuzz_workers_say(struct fuzz_input lines);

/* properties.c */

__attribute__((format(printf, 3, 4), noreturn)) void fuzz_fail(const char *file, int line, const char *fmt, ...);
#define fuzz_check(condition, ...) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, __VA_ARGS__))

/* Whether a call succeeded. If not, `err`, which was zeroed before it, must blame the input in words. */
#define fuzz_accepts(succeeded, err) fuzz_judge(succeeded, err, __FILE__, __LINE__)
bool fuzz_judge(bool succeeded, struct hone_error *err, const char *file, int line);

/* What the other end of a socket reads when `json` is sent, for the caller to delete. */
cJSON *fuzz_over_wire(const cJSON *json);

/* Whether that is `json` itself, which it is unless some text is not UTF-8. */
bool fuzz_survives_wire(const cJSON *json);

/* operation_properties.c: what must hold of any operation that a reader has accepted. */
void fuzz_check_operation(const struct hone_operation *op);

#endif
