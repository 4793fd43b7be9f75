/* The daily start, through daylight saving and clocks that jump. */
#include "core/random.h"
#include "daemon/nightly/schedule_calendar.h"
#include "tests/support/test.h"

#define HOUR ((time_t)3600)
#define DAY (24 * HOUR)

/* Jumps of an hour, of half an hour, of two hours, at midnight, backwards in summer, and over a whole day. */
static const char *const zones[] = { "UTC",
                                     "Europe/Berlin",
                                     "America/New_York",
                                     "Australia/Lord_Howe",
                                     "Antarctica/Troll",
                                     "America/Sao_Paulo",
                                     "America/Havana",
                                     "Africa/Casablanca",
                                     "Pacific/Apia",
                                     "Asia/Kathmandu" };

static void live_in(const char *zone)
{
    assert_int_equal(setenv("TZ", zone, true), 0);
    tzset();
}

static time_t utc(const char *text)
{
    struct tm date = { 0 };
    assert_non_null(strptime(text, "%F %R", &date));
    return timegm(&date);
}

static time_t local_reading(time_t moment)
{
    return timegm(localtime_r(&moment, &(struct tm){ 0 }));
}

static time_t below(uint64_t *seed, time_t bound)
{
    return (time_t)hone_random_below(seed, (uint64_t)bound);
}

/* Mostly in the hours when clocks change. */
static time_t random_start(uint64_t *seed)
{
    return below(seed, 3) ? (23 * HOUR + 900 * below(seed, 20)) % DAY : 60 * below(seed, 1440);
}

static void known_nights(void **state)
{
    static const struct {
        const char *zone;
        time_t minutes;
        const char *after, *next;
    } cases[] = {
        { "UTC", 0, "2026-12-31 00:00", "2027-01-01 00:00" },
        { "Asia/Kathmandu", 120, "2026-06-01 12:00", "2026-06-01 20:15" },
        { "Europe/Berlin", 150, "2026-03-28 12:00", "2026-03-29 01:00" }, /* 02:30 is missing */
        { "Europe/Berlin", 150, "2026-10-24 12:00", "2026-10-25 00:30" }, /* it comes twice */
        { "Europe/Berlin", 150, "2026-10-25 00:30", "2026-10-26 01:30" },
        { "Pacific/Apia", 120, "2011-12-29 12:00", "2011-12-30 10:00" }, /* the 30th is missing */
    };
    for (size_t i = 0; i < HONE_COUNT(cases); i++) {
        live_in(cases[i].zone);
        assert_int_equal(hone_calendar_next(60 * cases[i].minutes, utc(cases[i].after)), utc(cases[i].next));
    }
}

/* The reference watches a clock on the wall for a year, and notes when it first passes each day's start. */
static void starts_are_where_a_wall_clock_first_shows_them(void **state)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 3 * HONE_COUNT(zones); round++) {
        live_in(zones[round % HONE_COUNT(zones)]);
        time_t start = random_start(&seed) / 900 * 900, last = utc("2011-06-01 00:00");
        time_t awaited = local_reading(last) / DAY * DAY + start;
        awaited += awaited <= local_reading(last) ? DAY : 0;
        for (time_t now = last, end = now + 366 * DAY; now < end; now += 900) {
            if (local_reading(now) < awaited)
                continue;
            assert_int_equal(hone_calendar_next(start, last), now);
            assert_int_equal(hone_calendar_next(start, last + below(&seed, now - last)), now);
            while (awaited <= local_reading(now))
                awaited += DAY;
            last = now;
        }
    }
}

/* What the daemon does with the calendar whenever it wakes. */
struct keeper {
    time_t start, served, looked;
};

static bool runs_at(struct keeper *keeper, time_t now)
{
    bool due = hone_calendar_due(keeper->start, keeper->served, keeper->looked, now) <= now;
    if (due)
        keeper->served = hone_calendar_served(keeper->start, now);
    keeper->looked = now;
    return due;
}

static time_t latest_start(time_t start, time_t now)
{
    time_t latest = hone_calendar_next(start, now - 3 * DAY);
    while (hone_calendar_next(start, latest) <= now)
        latest = hone_calendar_next(start, latest);
    return latest;
}

/* A run happens exactly when the latest start is newer than any that has been run. */
static void each_night_runs_once_whatever_the_clock_does(void **state)
{
    uint64_t seed = 2;
    for (size_t round = 0; round < 5 * HONE_COUNT(zones); round++) {
        live_in(zones[round % HONE_COUNT(zones)]);
        time_t now = utc("2013-01-01 00:00") + below(&seed, 365 * DAY), furthest = now;
        struct keeper keeper = { random_start(&seed), now, now };
        time_t last_run = latest_start(keeper.start, now);
        for (int step = 0; step < 300; step++) {
            const time_t choices[] = { hone_calendar_next(keeper.start, now), now + below(&seed, DAY),
                                       furthest - below(&seed, DAY), now + below(&seed, 60 * DAY) };
            now = choices[below(&seed, HONE_COUNT(choices))];
            furthest = now > furthest ? now : furthest;
            time_t night = latest_start(keeper.start, now);
            assert_int_equal(runs_at(&keeper, now), night > last_run);
            assert_false(runs_at(&keeper, now));
            last_run = night > last_run ? night : last_run;
        }
    }
}

static void a_clock_that_was_years_ahead_costs_no_night(void **state)
{
    live_in("UTC");
    struct keeper keeper = { 2 * HOUR, utc("2026-05-01 12:00"), utc("2026-05-01 12:00") };
    assert_true(runs_at(&keeper, utc("2036-05-01 12:00")));
    assert_false(runs_at(&keeper, utc("2026-05-01 12:05")));
    assert_true(runs_at(&keeper, utc("2026-05-02 02:00")));
    assert_true(runs_at(&keeper, utc("2026-05-03 02:00")));
}

static void a_boot_in_1970_repeats_no_night(void **state)
{
    live_in("UTC");
    struct keeper keeper = { 2 * HOUR, utc("2026-05-01 12:00"), utc("2026-05-01 12:00") };
    assert_true(runs_at(&keeper, utc("2026-05-02 02:00")));
    assert_false(runs_at(&keeper, 30));
    assert_false(runs_at(&keeper, utc("2026-05-02 06:00")));
    assert_true(runs_at(&keeper, utc("2026-05-03 02:00")));
}

static void moving_west_repeats_no_night(void **state)
{
    live_in("Europe/Berlin");
    struct keeper keeper = { 2 * HOUR, utc("2026-01-01 12:00"), utc("2026-01-01 12:00") };
    assert_true(runs_at(&keeper, utc("2026-01-02 01:00")));
    live_in("America/New_York");
    assert_false(runs_at(&keeper, utc("2026-01-02 07:00")));
    assert_true(runs_at(&keeper, utc("2026-01-03 07:00")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_nights),
        cmocka_unit_test(starts_are_where_a_wall_clock_first_shows_them),
        cmocka_unit_test(each_night_runs_once_whatever_the_clock_does),
        cmocka_unit_test(a_clock_that_was_years_ahead_costs_no_night),
        cmocka_unit_test(a_boot_in_1970_repeats_no_night),
        cmocka_unit_test(moving_west_repeats_no_night),
    };
    return cmocka_run_group_tests(tests, NULL, release_kept);
}
