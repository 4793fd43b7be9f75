/* tools/answers.h: answers and a job's results, for people. */
#ifndef HONE_TOOLS_ANSWERS_H
#define HONE_TOOLS_ANSWERS_H

#include "core/json.h"

void cli_show_answer(const cJSON *answer);

/* {"results": [answer…]}: a line for each, unless they have explanations. */
void cli_show_answers(const cJSON *result);

/* The tables for a `watch` result, on standard output: the top ten of each problem, or a line each if there are many.
 */
void cli_show_results(const cJSON *result);

/* What else there is to say of it, on standard error: warnings, failed trials, and how the job ended. */
void cli_explain_results(const cJSON *result);

#endif
