#include "backends/sim/chip.h"

#include "core/random.h"
#include "ops/layers.h"
#include "proto/formats/text_file.h"
#include "proto/paths.h"

#include <dirent.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EMBEDDED "ops/chips/"
#define SUFFIX ".json"
#define LARGEST_FILE 65536
#define LONGEST_CHAIN 8

#define KIB 1024.0
#define WHOLE(name, member, unit, low, high)                                                                           \
    {                                                                                                                  \
        name, offsetof(struct hone_chip, member), unit, low, high                                                      \
    }
#define REAL(member, low, high)                                                                                        \
    {                                                                                                                  \
#member, offsetof(struct hone_chip, member), 0, low, high                                                      \
    }

struct figure {
    const char *name;
    size_t offset;
    double unit; /* of a size_t, which the file gives as a whole number; 0 for a double */
    double low, high;
};

static const struct figure machine[] = {
    WHOLE("cores", cores, 1, 1, HONE_MAX_CORES),
    REAL(mhz, 1, 1e5),
    WHOLE("l1_kib", l1_bytes, KIB, 1, 16384),
    WHOLE("l0a_kib", l0a_bytes, KIB, 1, 4096),
    WHOLE("l0b_kib", l0b_bytes, KIB, 1, 4096),
    WHOLE("l0c_kib", l0c_bytes, KIB, 1, 4096),
    WHOLE("ub_kib", ub_bytes, KIB, 1, 4096),
    WHOLE("l2_mib", l2_bytes, 0x1p20, 1, 65536),
    WHOLE("hbm_mib", hbm_bytes, 0x1p20, 1, 0x1p22),
    REAL(hbm_gb_s, 1, 1e6),
    REAL(l2_gb_s, 1, 1e6),
    REAL(repack_gb_s, 0.1, 1e6),
    REAL(repack_beyond_l2_gb_s, 0.1, 1e6),
    REAL(mte2_rate, 1, 1e5),
    REAL(l0a_rate, 1, 1e5),
    REAL(l0b_rate, 1, 1e5),
    REAL(fixpipe_rate, 1, 1e5),
    REAL(vector_rate, 1, 1e5),
    REAL(mte3_rate, 1, 1e5),
    REAL(cube_macs, 1, 1e7),
    WHOLE("request_bytes", request_bytes, 1, 32, 4096),
    WHOLE("line_bytes", line_bytes, 1, 32, 4096),
    WHOLE("pitch_limit", pitch_limit, 1, 1, 0x1p40),
    REAL(copy_cycles, 0, 1e6),
    REAL(run_cycles, 0, 1e6),
    REAL(lone_run_cycles, 0, 1e6),
    REAL(mte1_cycles, 0, 1e6),
    REAL(cube_cycles, 0, 1e6),
    REAL(vector_cycles, 0, 1e6),
    REAL(launch_ns, 0, 1e9),
    REAL(mixed_launch_ns, 0, 1e9),
    REAL(miss_ns, 0, 1e6),
    REAL(page_ns, 0, 1e6),
};
static const struct figure noise[] = {
    { "sigma", offsetof(struct hone_chip, noise_sigma), 0, 0, 1 },
    WHOLE("seed", noise_seed, 1, 0, (double)HONE_JSON_MAX_INT),
};
static const struct figure ramp[] = {
    { "slowdown", offsetof(struct hone_chip, ramp_slowdown), 0, 0, 100 },
    { "seconds", offsetof(struct hone_chip, ramp_seconds), 0, 0, 3600 },
};

/* The first is the document itself, and the others are its optional members. */
static const struct section {
    const char *name;
    const struct figure *figures;
    size_t count;
} sections[] = {
    { NULL, machine, HONE_COUNT(machine) },
    { "noise", noise, HONE_COUNT(noise) },
    { "ramp", ramp, HONE_COUNT(ramp) },
};

static enum hone_status read_figure(const struct figure *figure, double value, struct hone_chip *chip,
                                    struct hone_error *err)
{
    if (!(value >= figure->low && value <= figure->high) || (figure->unit && value != floor(value)))
        return hone_fail(err, HONE_INVALID, "'%s' must be a %snumber from %.16g to %.16g", figure->name,
                         figure->unit ? "whole " : "", figure->low, figure->high);
    size_t whole = (size_t)(value * figure->unit);
    if (figure->unit)
        memcpy((char *)chip + figure->offset, &whole, sizeof whole);
    else
        memcpy((char *)chip + figure->offset, &value, sizeof value);
    return HONE_OK;
}

static enum hone_status read_section(const struct section *section, const cJSON *json, struct hone_chip *chip,
                                     struct hone_error *err)
{
    struct hone_field fields[HONE_COUNT(machine) + 6] = {
        { "like", cJSON_String, false }, { "summary", cJSON_String, false }, { "noise", cJSON_Object, false },
        { "ramp", cJSON_Object, false }, { "driver", cJSON_String, false },  { "conditions", cJSON_Object, false }
    };
    size_t count = section->name ? 0 : 6;
    bool required = !section->name && !hone_json_get(json, "like");
    for (size_t i = 0; i < section->count; i++)
        fields[count++] = (struct hone_field){ section->figures[i].name, cJSON_Number, required };
    HONE_TRY(hone_json_check(json, fields, count, err));
    for (size_t i = 0; i < section->count; i++) {
        const cJSON *item = hone_json_get(json, section->figures[i].name);
        if (item)
            HONE_TRY(read_figure(&section->figures[i], item->valuedouble, chip, err));
    }
    return HONE_OK;
}

/* Figures are hashed and not text, so that rewording a file, or the one that it is like, leaves answers fresh. */
static void identify(const char *name, struct hone_chip *chip)
{
    struct hone_hash hash = hone_hash_bytes(&chip->cores, sizeof *chip - offsetof(struct hone_chip, cores));
    snprintf(chip->name, sizeof chip->name, "%s", name);
    snprintf(chip->fingerprint, sizeof chip->fingerprint, "model %d, chip %.16s", HONE_SIM_MODEL_VERSION, hash.text);
    if (chip->driver[0])
        hone_append(chip->fingerprint, sizeof chip->fingerprint, ", driver %s", chip->driver);
}

static enum hone_status read_circumstances(const cJSON *json, struct hone_chip *chip, struct hone_error *err)
{
    const cJSON *conditions = hone_json_get(json, "conditions");
    const char *driver = hone_json_text(json, "driver", NULL);
    if (driver && snprintf(chip->driver, sizeof chip->driver, "%s", driver) >= (int)sizeof chip->driver)
        return hone_fail(err, HONE_INVALID, "'driver' must take less than %zu bytes", sizeof chip->driver);
    if (conditions)
        HONE_TRY_IN(hone_weather_read(conditions, chip->noise_seed, &chip->weather, err), err, "conditions");
    return HONE_OK;
}

static enum hone_status load(const char *name, unsigned depth, struct hone_chip *chip, struct hone_error *err);

static enum hone_status parse(const char *name, const cJSON *json, unsigned depth, struct hone_chip *chip,
                              struct hone_error *err)
{
    const char *like = hone_json_text(json, "like", NULL);
    *chip = (struct hone_chip){ 0 };
    if (like && (depth == LONGEST_CHAIN || strcmp(like, name) == 0))
        return hone_fail(err, HONE_INVALID, "'like' leads in a circle, or through more than %d chips", LONGEST_CHAIN);
    if (like && load(like, depth + 1, chip, err) != HONE_OK) {
        if (depth == 0)
            hone_error_prefix(err, "like");
        return err->code = HONE_INVALID;
    }
    HONE_TRY(read_section(&sections[0], json, chip, err));
    for (size_t i = 1; i < HONE_COUNT(sections); i++) {
        const cJSON *member = hone_json_get(json, sections[i].name);
        if (member)
            HONE_TRY_IN(read_section(&sections[i], member, chip, err), err, "%s", sections[i].name);
    }
    HONE_TRY(read_circumstances(json, chip, err));
    identify(name, chip);
    return HONE_OK;
}

enum hone_status hone_chip_parse(const char *name, const cJSON *json, struct hone_chip *chip, struct hone_error *err)
{
    return parse(name, json, 0, chip, err);
}

/* Beside the config file, and empty if there is no place for one. */
static void find_directory(char path[PATH_MAX])
{
    struct hone_paths paths;
    struct hone_error ignored;
    path[0] = '\0';
    if (hone_paths_find(&paths, NULL, &ignored) == HONE_OK && paths.settings[0])
        hone_append(path, PATH_MAX, "%s/chips", hone_folder_of(paths.settings).path);
}

/* Passes over a file whose name is taken, or would not do in a device's id. */
static void add_name(struct hone_chip_names *names, const char *file)
{
    size_t length = strspn(file, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    if (!length || length >= sizeof names->items[0] || strcmp(file + length, SUFFIX) != 0 ||
        names->count == HONE_MAX_CHIPS)
        return;
    char *name = names->items[names->count];
    snprintf(name, sizeof names->items[0], "%.*s", (int)length, file);
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return;
    names->count++;
}

void hone_chip_list(struct hone_chip_names *names)
{
    char directory[PATH_MAX];
    struct dirent **entries = NULL;
    names->count = 0;
    for (const struct hone_embedded_file *file = hone_embedded_files; file->path; file++)
        if (strncmp(file->path, EMBEDDED, strlen(EMBEDDED)) == 0)
            add_name(names, file->path + strlen(EMBEDDED));
    names->builtin_count = names->count;
    find_directory(directory);
    int count = scandir(directory, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        add_name(names, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

/* For the caller to free. `path` receives where it came from. */
static char *read_description(const char *name, char path[PATH_MAX], struct hone_error *err)
{
    struct hone_chip_names names;
    const char *known[HONE_MAX_CHIPS];
    snprintf(path, PATH_MAX, EMBEDDED "%s" SUFFIX, name);
    for (const struct hone_embedded_file *file = hone_embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0) {
            hone_error_set(err, HONE_NOMEM, "out of memory");
            return strdup(file->text);
        }
    hone_chip_list(&names);
    for (size_t i = 0; i < names.count; i++)
        known[i] = names.items[i];
    if (hone_name_index(name, known, names.count) < 0) {
        hone_error_set(err, HONE_NOT_FOUND, "there is no chip '%s'; %s", name,
                       hone_suggest(name, known, names.count).text);
        return NULL;
    }
    find_directory(path);
    hone_append(path, PATH_MAX, "/%s" SUFFIX, name);
    return hone_text_file_read(path, LARGEST_FILE, err);
}

static enum hone_status load(const char *name, unsigned depth, struct hone_chip *chip, struct hone_error *err)
{
    char path[PATH_MAX];
    char *text = read_description(name, path, err);
    if (!text)
        return hone_failure(err);
    cJSON *json = hone_json_parse(text, strlen(text), err);
    enum hone_status status = json ? parse(name, json, depth, chip, err) : hone_failure(err);
    if (status != HONE_OK)
        hone_error_prefix(err, "%s", depth ? name : path);
    cJSON_Delete(json);
    free(text);
    return status;
}

enum hone_status hone_chip_load(const char *name, struct hone_chip *chip, struct hone_error *err)
{
    return load(name, 0, chip, err);
}

/* The clock rises in a straight line with the time that the chip has been busy. The noise is log-normal. */
double hone_chip_observe(const struct hone_chip *chip, struct hone_chip_state *state, double ns)
{
    uint64_t seed = chip->noise_seed, random = hone_random(&seed) ^ (chip->weather.night << 40) ^ state->launches++;
    random = hone_random(&random);
    if (state->busy_ns < chip->ramp_seconds * 1e9)
        ns *= 1 + chip->ramp_slowdown * (1 - state->busy_ns / (chip->ramp_seconds * 1e9));
    state->busy_ns += ns;
    return ns * exp(chip->noise_sigma * hone_random_normal(&random) + chip->weather.log_slowdown);
}
