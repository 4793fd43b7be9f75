/* backends/sim/weather.h: what befalls a chip without its fingerprint changing. docs/simulator-model.md describes
 * the "conditions" of a chip's file. */
#ifndef HONE_BACKENDS_SIM_WEATHER_H
#define HONE_BACKENDS_SIM_WEATHER_H

#include "core/binding.h"

#define HONE_FAULTS_BYTES 16384

/* Plain data, which may be copied. Zeroed, nothing is amiss. */
struct hone_weather {
    uint64_t night;
    double log_slowdown;            /* of the whole device: the drift up to this night, and what the file adds */
    char faults[HONE_FAULTS_BYTES]; /* a JSON list, or empty */
};

/* `seed` is that of the chip's noise. */
enum hone_status hone_weather_read(const cJSON *json, uint64_t seed, struct hone_weather *weather,
                                   struct hone_error *err);

/* What the faults that match a config do to it. */
struct hone_affliction {
    double slowdown;
    enum { HONE_SOUND, HONE_COMPUTES_WRONGLY, HONE_CRASHES, HONE_DOES_NOT_COMPILE } result;
};
struct hone_affliction hone_weather_afflict(const struct hone_weather *weather, const struct hone_binding *config);

#endif
