#include "daemon/nightly/schedule_calendar.h"

#include <sys/param.h>

#define DAY ((time_t)86400)
#define NIGHT (DAY / 2)

static time_t offset_at(time_t moment)
{
    struct tm local;
    return localtime_r(&moment, &local) ? local.tm_gmtoff : 0;
}

/* The local clock's reading, counted as if it were UTC. */
static time_t reading_at(time_t moment)
{
    return moment + offset_at(moment);
}

/* mktime() would leave it to chance which of two moments it gives, and where a missing time goes. */
static time_t first_moment_at(time_t reading)
{
    time_t by_earlier_offset = reading - offset_at(reading - DAY), by_later_offset = reading - offset_at(reading + DAY);
    if (reading_at(by_earlier_offset) == reading)
        return by_earlier_offset;
    if (reading_at(by_later_offset) == reading)
        return by_later_offset;
    time_t before_jump = by_later_offset, after_jump = by_earlier_offset;
    while (after_jump - before_jump > 1) {
        time_t middle = before_jump + (after_jump - before_jump) / 2;
        *(reading_at(middle) < reading ? &before_jump : &after_jump) = middle;
    }
    return after_jump;
}

time_t hone_calendar_next(time_t start, time_t after)
{
    time_t reading = (reading_at(after) / DAY - 1) * DAY + start;
    while (first_moment_at(reading) <= after)
        reading += DAY;
    return first_moment_at(reading);
}

time_t hone_calendar_served(time_t start, time_t now)
{
    time_t served = now;
    for (time_t at = hone_calendar_next(start, now - NIGHT); at <= now; at = hone_calendar_next(start, at))
        served = at + NIGHT;
    return served;
}

time_t hone_calendar_due(time_t start, time_t served, time_t looked, time_t now)
{
    return hone_calendar_next(start, served <= now + NIGHT + DAY ? served : MIN(looked, now));
}
