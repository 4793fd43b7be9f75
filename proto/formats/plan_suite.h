/* proto/formats/plan_suite.h: what the parts of the plan reader share. */
#ifndef HONE_PROTO_FORMATS_PLAN_SUITE_H
#define HONE_PROTO_FORMATS_PLAN_SUITE_H

#include "proto/formats/plan.h"

/* `written` as seen from the plan's folder. */
enum hone_status hone_night_plan_resolve(const struct hone_night_plan *plan, const char *written, char path[PATH_MAX],
                                         struct hone_error *err);

/* Appends the suite, or its fault, to the plan's. */
void hone_night_plan_add_suite(struct hone_night_plan *plan, const cJSON *written);

#endif
