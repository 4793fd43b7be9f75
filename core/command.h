/* core/command.h: an operation that is built and run from a command line. docs/command-back-end.md describes it. */
#ifndef HONE_CORE_COMMAND_H
#define HONE_CORE_COMMAND_H

#include "core/binding.h"
#include "core/command_template.h"

#define HONE_TIME_PREFIX "hone-time:"
#define HONE_MAX_COMMAND_FILES 4096
#define HONE_MAX_TIME_PREFIX 128

enum hone_step { HONE_STEP_BUILD, HONE_STEP_RUN, HONE_STEP_CHECK, HONE_STEP_COUNT };
extern const char *const hone_step_names[HONE_STEP_COUNT];

/* An argument vector, or the environment. */
struct hone_words {
    struct hone_word {
        const char *name; /* of a variable */
        struct hone_template text;
        const struct hone_expr *when; /* or NULL, for always */
    } * items;
    size_t count;
};

struct hone_command_file {
    const char *name; /* a relative path that stays inside its folder */
    const char *blob;
    bool executable;
};

struct hone_command {
    struct hone_words steps[HONE_STEP_COUNT]; /* a step without words is skipped */
    struct hone_words env;
    struct hone_command_file *files;
    size_t file_count;
    const char *time_prefix;
    double time_unit_ns; /* of a time printed without a unit, or 0 if it needs one */
    bool must_print_time;
};

/* Sets op->command from the document's "command" and "files". */
enum hone_status hone_command_parse(struct hone_operation *op, struct hone_error *err);

static inline bool hone_command_has(const struct hone_command *command, enum hone_step step)
{
    return command->steps[step].count > 0;
}

/* Adds a config's arguments for `step` to the array `argv`, and its variables to the object `env`. */
enum hone_status hone_command_resolve(const struct hone_binding *config, enum hone_step step, cJSON *argv, cJSON *env,
                                      struct hone_error *err);

/* Reads what follows the prefix of a time line, such as " 1.5 ms". The time may still be zero, or not finite. */
bool hone_command_read_time(const struct hone_command *command, const char *text, double *ns);

#endif
