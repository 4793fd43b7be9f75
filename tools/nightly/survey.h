/* tools/nightly/survey.h: asking the daemon how a suite's problems stand. */
#ifndef HONE_TOOLS_NIGHTLY_SURVEY_H
#define HONE_TOOLS_NIGHTLY_SURVEY_H

#include "tools/nightly/night.h"

/* Appends what `submit` takes of a problem, a miss or a row of a survey, apart from its weight. Returns the copy. */
cJSON *cli_push_problem(cJSON *problems, const cJSON *source);

/* The result of `survey` for the request and `problems`, which it takes. It does not restart a daemon that has gone. */
cJSON *cli_survey(struct cli *cli, const cJSON *request, cJSON *problems, bool depth, struct hone_error *err);

/* The same for the next few hundred problems from `*next` on, which it moves past them. */
cJSON *cli_survey_some(struct cli *cli, const cJSON *request, const cJSON **next, struct hone_error *err);

/* A copy of the request for one of the subkinds that its survey lists. */
cJSON *cli_survey_narrow(const cJSON *request, const cJSON *survey, const char *subkind);

/* gather_misses.c: adds suites of the misses on the work's devices, and of those that earlier nights have tuned. */
enum hone_status cli_night_add_misses(struct cli *cli, cJSON *work, struct hone_error *err);

#endif
