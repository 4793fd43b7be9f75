#include "tools/nightly/survey.h"

#include "tools/misses.h"

#define CHUNK 256

cJSON *cli_push_problem(cJSON *problems, const cJSON *source)
{
    static const char *const members[] = { "shape", "tensors", "attributes" };
    cJSON *problem = hone_json_push_object(problems);
    for (size_t i = 0; i < HONE_COUNT(members); i++)
        if (hone_json_get(source, members[i]))
            hone_json_put_copy(problem, members[i], hone_json_get(source, members[i]));
    return problem;
}

cJSON *cli_survey(struct cli *cli, const cJSON *request, cJSON *problems, bool depth, struct hone_error *err)
{
    cJSON *params = cJSON_Duplicate(request, true), *result;
    hone_json_put(params, "problems", problems);
    hone_json_put(params, "depth", cJSON_CreateBool(depth));
    enum hone_status status = hone_remote_call(&cli->remote, "survey", params, &result, err);
    cJSON_Delete(params);
    return status == HONE_OK ? result : NULL;
}

cJSON *cli_survey_some(struct cli *cli, const cJSON *request, const cJSON **next, struct hone_error *err)
{
    cJSON *problems = cJSON_CreateArray();
    for (int count = 0; *next && count < CHUNK; count++, *next = (*next)->next)
        cli_push_problem(problems, *next);
    return cli_survey(cli, request, problems, false, err);
}

cJSON *cli_survey_narrow(const cJSON *request, const cJSON *survey, const char *subkind)
{
    const cJSON *member;
    cJSON *narrowed = cli_request_for_subkind(request, subkind);
    cJSON_DeleteItemFromObjectCaseSensitive(narrowed, "space");
    cJSON_ArrayForEach (member, hone_json_get(hone_json_get(survey, "subkinds"), subkind))
        hone_json_put_copy(narrowed, member->string, member);
    return narrowed;
}
