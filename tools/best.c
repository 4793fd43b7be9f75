#include "tools/answers.h"
#include "tools/request.h"

enum hone_status cli_best(struct cli *cli, struct hone_error *err)
{
    cJSON *params = cli_problem_request(cli, err);
    return params ? cli_query(cli, "best", params, cli_show_answer, err) : hone_failure(err);
}

enum hone_status cli_pin(struct cli *cli, struct hone_error *err)
{
    return hone_fail(err, HONE_UNSUPPORTED, "not implemented");
}

enum hone_status cli_unpin(struct cli *cli, struct hone_error *err)
{
    return hone_fail(err, HONE_UNSUPPORTED, "not implemented");
}
