/* daemon/nightly/night_survey.h: the `survey` method, which docs/nightly.md describes. It changes nothing. */
#ifndef HONE_DAEMON_NIGHTLY_NIGHT_SURVEY_H
#define HONE_DAEMON_NIGHTLY_NIGHT_SURVEY_H

#include "daemon/daemon.h"

cJSON *hone_night_survey(const struct hone_daemon *daemon, cJSON *params, struct hone_error *err);

#endif
