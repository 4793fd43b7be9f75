/* daemon/nightly/schedule_calendar.h: when a daily start falls. `start` is seconds after local midnight. The functions
 * read no clock, and depend only on their arguments and the time zone of the last tzset(). */
#ifndef HONE_DAEMON_NIGHTLY_SCHEDULE_CALENDAR_H
#define HONE_DAEMON_NIGHTLY_SCHEDULE_CALENDAR_H

#include <time.h>

/* The first start later than `after`. Each date has one: the first moment at which the local clock reads `start` or
 * later. So a repeated time counts the first time, and a missing one at the jump over it. */
time_t hone_calendar_next(time_t start, time_t after);

/* What a run at `now` serves: every start so far, and the next 12 hours from the latest of them, in which an edited
 * start or another time zone could bring the same night round again. */
time_t hone_calendar_served(time_t start, time_t now);

/* When to run next, which is past if a start was missed. `looked` is when the caller last asked, or `now`.
 * A clock that is set back by up to a day waits until it has passed `served` again. Set back further, it was wrong
 * before or is wrong now, and the starts go on by its new reading. */
time_t hone_calendar_due(time_t start, time_t served, time_t looked, time_t now);

#endif
