/* backends/sim/chip.h: a simulated chip, described by data. docs/simulator-model.md describes the file. */
#ifndef HONE_BACKENDS_SIM_CHIP_H
#define HONE_BACKENDS_SIM_CHIP_H

#include "backends/sim/weather.h"

/* Raise it with any change to the schedule or the clock that changes a time: stored answers then go stale. */
#define HONE_SIM_MODEL_VERSION 1

#define HONE_MAX_CHIPS 64
#define HONE_MAX_CORES 128
#define HONE_VECTORS_PER_CORE 2

/* Plain data, which may be copied. */
struct hone_chip {
    char name[40];        /* 910b2 */
    char fingerprint[96]; /* the model's version and a hash of every figure from `cores` on */
    char driver[32];      /* what the file adds to the fingerprint */
    struct hone_weather weather;

    size_t cores; /* cube cores, each with its vector cores */
    double mhz;
    size_t l1_bytes, l0a_bytes, l0b_bytes, l0c_bytes, ub_bytes; /* of one core */
    size_t l2_bytes, hbm_bytes;

    double hbm_gb_s, l2_gb_s; /* shared by all cores */
    double repack_gb_s, repack_beyond_l2_gb_s;
    double mte2_rate, l0a_rate, l0b_rate, fixpipe_rate, vector_rate, mte3_rate; /* bytes per cycle and core */
    double cube_macs;                                                           /* of fp16, per cycle */
    size_t request_bytes, line_bytes, pitch_limit;
    double copy_cycles, run_cycles, lone_run_cycles, mte1_cycles, cube_cycles, vector_cycles;
    double launch_ns, mixed_launch_ns, miss_ns, page_ns;

    double noise_sigma;
    size_t noise_seed;
    double ramp_slowdown, ramp_seconds;
};

struct hone_chip_names {
    char items[HONE_MAX_CHIPS][40];
    size_t count, builtin_count;
};

/* The built-in chips, then the user's in alphabetical order. It reads no file, so some may fail to load. */
void hone_chip_list(struct hone_chip_names *names);

/* `name` is without "sim:". HONE_NOT_FOUND suggests another; HONE_INVALID names the file and the field. */
enum hone_status hone_chip_load(const char *name, struct hone_chip *chip, struct hone_error *err);

/* The same from a description in memory. */
enum hone_status hone_chip_parse(const char *name, const cJSON *json, struct hone_chip *chip, struct hone_error *err);

/* What a chip's noise and ramp-up remember. Zeroed, the chip has been idle. */
struct hone_chip_state {
    uint64_t launches;
    double busy_ns;
};

/* The time that the next launch shows if the clock says `ns`: the same, on a chip without noise, ramp-up or drift. */
double hone_chip_observe(const struct hone_chip *chip, struct hone_chip_state *state, double ns);

#endif
