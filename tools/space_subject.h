/* tools/space_subject.h: the operations that `hone space` is asked about, bound to a problem in the client itself.
 * The daemon is asked only for what the files do not say: named operations, and a device that constraints mention. */
#ifndef HONE_TOOLS_SPACE_SUBJECT_H
#define HONE_TOOLS_SPACE_SUBJECT_H

#include "core/space.h"
#include "tools/cli.h"

#define CLI_MAX_OPERATIONS 64

/* Zeroed, it is empty. */
struct space_subject {
    struct hone_operation *operations[CLI_MAX_OPERATIONS];
    size_t operation_count;
    struct hone_problem problems[CLI_MAX_OPERATIONS];
    struct hone_device_info device;
    cJSON *request; /* the options, under the protocol's names */
    struct hone_space_options options;

    struct hone_space *spaces[CLI_MAX_OPERATIONS]; /* of those that accept the problem: at least one */
    size_t count;
};

/* Clear the subject afterwards, even on failure. */
enum hone_status space_subject_read(struct space_subject *subject, struct cli *cli, struct hone_error *err);
void space_subject_clear(struct space_subject *subject);

#endif
