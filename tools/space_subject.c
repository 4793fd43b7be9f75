#include "tools/space_subject.h"

#include "core/problem.h"
#include "ops/generated.h"
#include "proto/formats/operation_file.h"
#include "tools/bound.h"
#include "tools/names.h"
#include "tools/options.h"
#include "tools/request.h"

#include <stdlib.h>
#include <string.h>

static enum hone_status add(struct space_subject *subject, struct hone_operation *op, struct hone_error *err)
{
    if (!op)
        return hone_failure(err);
    if (subject->operation_count == CLI_MAX_OPERATIONS) {
        hone_operation_free(op);
        return hone_fail(err, HONE_INVALID, "there are more operations than the limit of %d", CLI_MAX_OPERATIONS);
    }
    subject->operations[subject->operation_count++] = op;
    return HONE_OK;
}

/* As in a job, a name stands for the built-in operations if there are any. They are listed first. */
static enum hone_status add_named(struct space_subject *subject, struct cli *cli, const char *name,
                                  struct hone_error *err)
{
    const cJSON *entry;
    cJSON *entries = cli_named_operations(cli, name, hone_json_get(cli->options, "--device"), true, err);
    enum hone_status status = entries ? HONE_OK : hone_failure(err);
    cJSON_ArrayForEach (entry, entries) {
        if (hone_json_flag(entries->child, "builtin") && !hone_json_flag(entry, "builtin"))
            continue;
        struct hone_operation *op =
            status == HONE_OK ? hone_operation_parse(hone_json_get(entry, "document"), err) : NULL;
        if (op)
            op->builtin = hone_json_flag(entry, "builtin");
        status = add(subject, op, err);
    }
    cJSON_Delete(entries);
    return status;
}

static enum hone_status add_operations(struct space_subject *subject, struct cli *cli, struct hone_error *err)
{
    char part[PATH_MAX];
    for (const char *rest = cli->args[0]; cli_next_operation(&rest, part);)
        HONE_TRY(cli_is_operation_file(part) ? add(subject, hone_operation_file_read_space(part, err), err)
                                             : add_named(subject, cli, part, err));
    return subject->operation_count ? HONE_OK : hone_fail(err, HONE_INVALID, "give an operation, such as gemm");
}

static bool space_depends_on(const struct space_subject *subject, const char *name)
{
    static const char *const fields[] = { "constraints", "requires", "let" };
    bool depends = false;
    for (size_t i = 0; i < subject->operation_count; i++) {
        for (size_t f = 0; f < HONE_COUNT(fields); f++) {
            const cJSON *item;
            cJSON_ArrayForEach (item, hone_json_get(subject->operations[i]->document, fields[f]))
                depends |=
                    hone_mentions(cJSON_IsString(item) ? item->valuestring : hone_json_text(item, "that", ""), name);
        }
    }
    return depends;
}

static enum hone_status find_device(struct space_subject *subject, struct cli *cli, struct hone_error *err)
{
    const char *id = hone_json_text(subject->request, "device", NULL);
    bool needed = id != NULL;
    for (size_t i = 0; i < hone_device_name_count; i++)
        needed |= space_depends_on(subject, hone_device_names[i]);
    return needed ? cli_find_device(cli, id, &subject->device, err) : HONE_OK;
}

static enum hone_status check_backend(const struct space_subject *subject, struct hone_error *err)
{
    for (size_t i = 0; i < subject->operation_count; i++)
        if (!subject->device.id[0] || strcmp(subject->operations[i]->backend, subject->device.backend) == 0)
            return HONE_OK;
    return hone_fail(err, HONE_UNSUPPORTED, "%s does not run on %s; give --device a %s device from `hone devices`",
                     subject->operations[0]->op, subject->device.id, subject->operations[0]->backend);
}

/* Puts the operations for the problem's expression in place of the plain ones. */
static enum hone_status read_problem(struct space_subject *subject, const struct cli *cli,
                                     struct hone_variables *variables, cJSON *problem, struct hone_error *err)
{
    for (size_t i = 0; i < subject->operation_count; i++) {
        hone_variables_add_operation(variables, subject->operations[i]);
        hone_variables_add_expression(variables, hone_expression_attribute(subject->operations[i]));
    }
    HONE_TRY(cli_assign_arguments(cli, variables, problem, err));
    for (struct hone_operation **op = subject->operations; op < subject->operations + subject->operation_count; op++) {
        if (!hone_expression_attribute(*op))
            continue;
        struct hone_operation *generated = hone_generated_copy(*op, problem, err);
        if (!generated)
            return hone_failure(err);
        hone_operation_free(*op);
        *op = generated;
    }
    return HONE_OK;
}

/* A size that no constraint mentions need not be given. */
static enum hone_status complete_problem(const struct space_subject *subject, const struct hone_variables *variables,
                                         cJSON *problem, struct hone_error *err)
{
    for (const struct hone_variable *each = variables->items; each < variables->items + variables->count; each++)
        if (each->type == HONE_VARIABLE_SIZE && !hone_variable_is_set(problem, each) &&
            !space_depends_on(subject, each->name))
            HONE_TRY(hone_variable_set(problem, each, "1", err));
    return hone_problem_check_names((const struct hone_operation *const *)subject->operations, subject->operation_count,
                                    problem, err);
}

static enum hone_status check_params(const struct space_subject *subject, struct hone_error *err)
{
    const cJSON *replacement;
    size_t index;
    cJSON_ArrayForEach (replacement, subject->options.params) {
        enum hone_status status = HONE_INVALID;
        for (size_t i = 0; i < subject->operation_count && status != HONE_OK; i++)
            status = hone_operation_param(subject->operations[i], replacement->string, &index, err);
        HONE_TRY(status);
    }
    return HONE_OK;
}

static enum hone_status open_spaces(struct space_subject *subject, const cJSON *problem, struct hone_error *err)
{
    const char *kernels = hone_json_text(subject->request, "kernels", "");
    char reasons[sizeof err->message] = "";
    for (size_t i = 0; i < subject->operation_count; i++) {
        const struct hone_operation *op = subject->operations[i];
        struct hone_binding binding;
        if (!strstr(op->name, kernels) || (subject->device.id[0] && strcmp(op->backend, subject->device.backend) != 0))
            continue;
        HONE_TRY(hone_generated_read(op, problem, &subject->problems[i], err));
        if (hone_bind(&binding, op, &subject->problems[i], &subject->device, err) != HONE_OK) {
            hone_append(reasons, sizeof reasons, "; %s: %s", op->name, err->message);
            continue;
        }
        subject->spaces[subject->count] = hone_space_new(&binding, subject->options, err);
        if (!subject->spaces[subject->count++])
            return hone_failure(err);
    }
    return subject->count ? HONE_OK
                          : hone_fail(err, HONE_UNSUPPORTED, "no operation accepts this problem%s",
                                      reasons[0] ? reasons : " with this device and --kernels");
}

enum hone_status space_subject_read(struct space_subject *subject, struct cli *cli, struct hone_error *err)
{
    subject->request = cJSON_CreateObject();
    cli_forward_options(cli, subject->request);
    subject->options = (struct hone_space_options){ .name = hone_json_text(subject->request, "space", NULL),
                                                    .params = hone_json_get(subject->request, "params"),
                                                    .patient = true };
    HONE_TRY(hone_traits_parse(subject->request, &subject->options.traits, err));
    HONE_TRY(add_operations(subject, cli, err));
    struct hone_variables variables = { 0 };
    cJSON *problem = cJSON_AddObjectToObject(subject->request, "problem"); /* which the spaces borrow from */
    if (!cJSON_AddObjectToObject(problem, "shape"))
        return hone_no_memory(err);
    HONE_TRY(read_problem(subject, cli, &variables, problem, err));
    HONE_TRY(check_params(subject, err));
    HONE_TRY(hone_space_check_name((const struct hone_operation *const *)subject->operations, subject->operation_count,
                                   subject->options.name, err));
    HONE_TRY(find_device(subject, cli, err));
    HONE_TRY(check_backend(subject, err));
    HONE_TRY(complete_problem(subject, &variables, problem, err));
    return open_spaces(subject, problem, err);
}

void space_subject_clear(struct space_subject *subject)
{
    for (size_t i = 0; i < subject->count; i++)
        hone_space_free(subject->spaces[i]);
    for (size_t i = 0; i < subject->operation_count; i++)
        hone_operation_free(subject->operations[i]);
    cJSON_Delete(subject->request);
}
