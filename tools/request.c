#include "tools/request.h"

#include "client/blobs.h"
#include "core/problem.h"
#include "proto/formats/operation_file.h"
#include "proto/formats/shapes.h"
#include "tools/mstuner.h"
#include "tools/names.h"
#include "tools/options.h"
#include "tools/output.h"
#include "tools/replay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct request {
    struct cli *cli;
    bool is_job;
    bool keeps_data; /* and sends no data files */
    cJSON *params;
    cJSON *problem;         /* what the NAME=VALUE arguments say */
    const cJSON *simulator; /* a suite's device that is one, whose operations have the fewer attributes */
    struct hone_variables variables;
    char names[1024]; /* the parts of OP that are not files, joined by commas */
};

static bool is_regular_file(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

bool cli_next_operation(const char **rest, char part[PATH_MAX])
{
    if (!*rest)
        return false;
    const char *at = *rest + strspn(*rest, " ");
    size_t length = is_regular_file(at) ? strlen(at) : strcspn(at, ","); /* A path may have a comma in it. */
    snprintf(part, PATH_MAX, "%.*s", (int)length, at);
    *rest = at[length] ? at + length + 1 : NULL;
    return true;
}

bool cli_is_operation_file(const char *part)
{
    const char *dot = strrchr(part, '.');
    return (dot && strcasecmp(dot, ".json") == 0) || is_regular_file(part);
}

static enum hone_status add_document(struct request *request, const struct hone_operation *op, struct hone_error *err)
{
    hone_variables_add_operation(&request->variables, op);
    cJSON *list = hone_json_get(request->params, "operations");
    if (!list)
        list = cJSON_AddArrayToObject(request->params, "operations");
    return list && cJSON_AddItemToArray(list, cJSON_Duplicate(op->document, true)) ? HONE_OK : hone_no_memory(err);
}

static enum hone_status add_extras(struct request *request, const struct hone_operation *op,
                                   const struct hone_operation_extras *extras, struct hone_error *err)
{
    HONE_TRY(hone_t1_job_apply(&extras->job, op, request->params, err));
    if (request->keeps_data)
        return HONE_OK;
    if (extras->data.count > 0)
        HONE_TRY(cli_connect(request->cli, err));
    return hone_blobs_send(&request->cli->remote, &extras->data, err);
}

static enum hone_status add_file(struct request *request, const char *path, struct hone_error *err)
{
    struct hone_operation_extras extras = { 0 };
    struct hone_operation *op = hone_operation_file_read_all(path, &extras, err);
    enum hone_status status = op ? add_document(request, op, err) : hone_failure(err);
    if (status == HONE_OK && request->is_job)
        status = add_extras(request, op, &extras, err);
    hone_operation_free(op);
    hone_data_files_clear(&extras.data);
    return status;
}

static enum hone_status add_name(struct request *request, const char *name, struct hone_error *err)
{
    const cJSON *entry;
    const cJSON *device = request->simulator ? request->simulator : hone_json_get(request->cli->options, "--device");
    cJSON *entries = cli_named_operations(request->cli, name, device, false, err);
    if (!entries)
        return hone_failure(err);
    cJSON_ArrayForEach (entry, entries)
        cli_add_variables(&request->variables, entry);
    cJSON_Delete(entries);
    hone_append(request->names, sizeof request->names, "%s%s", request->names[0] ? "," : "", name);
    hone_json_put(request->params, "op", cJSON_CreateString(request->names));
    return HONE_OK;
}

static enum hone_status add_operations(struct request *request, const char *text, struct hone_error *err)
{
    char part[PATH_MAX];
    for (const char *rest = text; cli_next_operation(&rest, part);) {
        if (!part[0] || (strchr(part, '=') && !cli_is_operation_file(part)))
            return hone_fail(err, HONE_INVALID, "'%s' is not an operation; give one first, such as gemm", text);
        HONE_TRY(cli_is_operation_file(part) ? add_file(request, part, err) : add_name(request, part, err));
    }
    return HONE_OK;
}

static enum hone_status read_arguments(struct request *request, struct hone_error *err)
{
    const struct cli *cli = request->cli;
    request->params = cJSON_CreateObject();
    request->problem = cJSON_CreateObject();
    if (!request->params || !cJSON_AddObjectToObject(request->problem, "shape"))
        return hone_no_memory(err);
    cli_forward_options(cli, request->params); /* First, since they override what a file asks for. */
    if (hone_json_get(cli->options, "--replay"))
        return cli_replay_request(request->cli, request->is_job, request->params, request->problem, err);
    HONE_TRY(add_operations(request, cli->args[0], err));
    HONE_TRY(cli_assign_arguments(cli, &request->variables, request->problem, err));
    return cli->mstuner ? cli_mstuner_fill(cli, &request->variables, request->problem, err) : HONE_OK;
}

static void pass_on_notes(const char *path, const struct hone_shapes *shapes)
{
    if (shapes->dropped[0])
        cli_note("%s: ignoring columns that the operation does not have: %s", path, shapes->dropped);
    for (size_t i = 0; i < shapes->note_count; i++)
        cli_note("%s", shapes->notes[i]);
}

static enum hone_status add_problem_list(struct request *request, struct hone_error *err)
{
    struct hone_shapes shapes;
    const char *path = hone_json_text(request->cli->options, "--shapes", NULL);
    if (!path) {
        cJSON *problems = cJSON_AddArrayToObject(request->params, "problems");
        bool added = problems && cJSON_AddItemToArray(problems, cJSON_Duplicate(request->problem, true));
        return added ? HONE_OK : hone_no_memory(err);
    }
    HONE_TRY(hone_shapes_read(path, &request->variables, request->problem, &shapes, err));
    pass_on_notes(path, &shapes);
    hone_json_put(request->params, "problems", shapes.problems);
    return HONE_OK;
}

static enum hone_status add_problem_members(struct request *request, struct hone_error *err)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, request->problem)
        hone_json_put_copy(request->params, member->string, member);
    return HONE_OK;
}

static cJSON *build(struct cli *cli, bool is_job, struct hone_error *err)
{
    struct request request = { .cli = cli, .is_job = is_job };
    if (read_arguments(&request, err) != HONE_OK ||
        (is_job || hone_json_get(cli->options, "--shapes") ? add_problem_list : add_problem_members)(&request, err) !=
            HONE_OK ||
        (cli->mstuner && cli_mstuner_filter(cli, request.params, err) != HONE_OK)) {
        cJSON_Delete(request.params);
        request.params = NULL;
    }
    cJSON_Delete(request.problem);
    return request.params;
}

cJSON *cli_job_request(struct cli *cli, struct hone_error *err)
{
    return build(cli, true, err);
}

cJSON *cli_problem_request(struct cli *cli, struct hone_error *err)
{
    return build(cli, false, err);
}

cJSON *cli_operations_request(struct cli *cli, bool is_job, struct hone_error *err)
{
    struct request request = { .cli = cli, .is_job = is_job, .params = cJSON_CreateObject() };
    enum hone_status status = request.params ? HONE_OK : hone_no_memory(err);
    cli_forward_options(cli, request.params);
    if (status == HONE_OK && cli->arg_count > 0)
        status = add_operations(&request, cli->args[0], err);
    if (status == HONE_OK)
        return request.params;
    cJSON_Delete(request.params);
    return NULL;
}

/* A file may have columns to spare, but a name that was typed into a plan is meant. */
static enum hone_status parse_inline(struct request *request, const cJSON *object, const char *name,
                                     struct hone_shapes *shapes, struct hone_error *err)
{
    char *text = hone_json_print(object, NULL);
    enum hone_status status =
        text ? hone_shapes_parse(text, "", &request->variables, request->problem, shapes, err) : hone_no_memory(err);
    free(text);
    if (status == HONE_INVALID) {
        struct hone_error placed = *err;
        hone_error_set(err, status, "%s: %s", name, placed.message + strspn(placed.message, ":1 "));
    }
    HONE_TRY(status);
    if (!shapes->dropped[0])
        return HONE_OK;
    cJSON_Delete(shapes->problems);
    return hone_fail(err, HONE_INVALID, "%s: the operation has no '%s'", name, shapes->dropped);
}

static enum hone_status add_shapes(struct request *request, const cJSON *entry, int index, cJSON *problems,
                                   struct hone_error *err)
{
    struct hone_shapes shapes;
    char name[32];
    snprintf(name, sizeof name, "shapes[%d]", index);
    if (cJSON_IsString(entry)) {
        HONE_TRY_IN(hone_shapes_read(entry->valuestring, &request->variables, request->problem, &shapes, err), err,
                    "shapes");
        pass_on_notes(entry->valuestring, &shapes);
    } else {
        HONE_TRY(parse_inline(request, entry, name, &shapes, err));
    }
    while (shapes.problems->child)
        cJSON_AddItemToArray(problems, cJSON_DetachItemViaPointer(shapes.problems, shapes.problems->child));
    cJSON_Delete(shapes.problems);
    return HONE_OK;
}

static enum hone_status read_settings(struct request *request, const cJSON *settings, struct hone_error *err)
{
    const char *pairs[HONE_MAX_VARIABLES];
    size_t count = 0;
    const cJSON *item;
    cJSON_ArrayForEach (item, settings) {
        if (count == HONE_COUNT(pairs))
            return hone_fail(err, HONE_INVALID, "there are more than %d", HONE_MAX_VARIABLES);
        pairs[count++] = item->valuestring;
    }
    return hone_variables_assign(request->problem, &request->variables, pairs, count, err);
}

static enum hone_status read_suite(struct request *request, const cJSON *suite, struct hone_error *err)
{
    const cJSON *item;
    int index = 0;
    cJSON *problems = cJSON_AddArrayToObject(request->params, "problems");
    if (!problems || !cJSON_AddObjectToObject(request->problem, "shape"))
        return hone_no_memory(err);
    cJSON_ArrayForEach (item, hone_json_get(suite, "devices"))
        request->simulator = cli_is_simulated(item) ? item : request->simulator;
    cJSON_ArrayForEach (item, hone_json_get(suite, "operations"))
        HONE_TRY_IN(add_operations(request, item->valuestring, err), err, "operations");
    HONE_TRY_IN(read_settings(request, hone_json_get(suite, "settings"), err), err, "settings");
    cJSON_ArrayForEach (item, hone_json_get(suite, "shapes"))
        HONE_TRY(add_shapes(request, item, index++, problems, err));
    if (index == 0)
        cJSON_AddItemToArray(problems, cJSON_Duplicate(request->problem, true));
    return HONE_OK;
}

cJSON *cli_suite_request(struct cli *cli, const cJSON *suite, bool send_data, struct hone_error *err)
{
    struct request request = { .cli = cli,
                               .is_job = true,
                               .keeps_data = !send_data,
                               .params = cJSON_Duplicate(hone_json_get(suite, "options"), true),
                               .problem = cJSON_CreateObject() };
    if (read_suite(&request, suite, err) != HONE_OK) {
        cJSON_Delete(request.params);
        request.params = NULL;
    }
    cJSON_Delete(request.problem);
    return request.params;
}
