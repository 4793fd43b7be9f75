/* A small store for a machine that is to tune some problems. Its rows keep their ids and identities, so merging it
 * back adds nothing. Trials and history are read through their indexes; only the list of problems is scanned. */
#include "store/copies.h"
#include "store/schema.h"

/* clang-format off */
#define SIZES_OF(shape)                                                                                                \
    "(SELECT group_concat(key || '=' || CAST(value AS INTEGER))"                                                       \
    " FROM (SELECT key, value FROM json_each(" shape ") ORDER BY key))"

/* Whether a subkind is among `names`, which are as on the command line, or NULL for all. */
#define IS_NAMED(op, names)                                                                                            \
    "coalesce(instr(" names ", ',' || " op " || ',') OR instr(" names ", ',' || replace(" op ", '/basic', '') || ','), 1)"

static const char take_problems[] =
    "INSERT INTO asked SELECT DISTINCT " SIZES_OF("e.value, '$.shape'") ", ',' || (e.value ->> 'op') || ','"
    " FROM json_each(?) e";

static const char take_rows[] =
    "CREATE TEMP TABLE named AS SELECT op FROM (SELECT DISTINCT op FROM whole.operations)"
    " WHERE EXISTS (SELECT 1 FROM asked WHERE " IS_NAMED("op", "names") ");"
    "CREATE TEMP TABLE chosen AS SELECT id FROM whole.problems p WHERE op IN named AND EXISTS"
    " (SELECT 1 FROM asked WHERE sizes = " SIZES_OF("p.shape") " AND " IS_NAMED("p.op", "names") ");"
    "INSERT INTO main.device_models SELECT * FROM whole.device_models;"
    "INSERT INTO main.devices SELECT * FROM whole.devices;"
    "INSERT INTO main.registrations SELECT * FROM whole.registrations WHERE op IN named;"
    "INSERT INTO main.trials SELECT * FROM whole.trials WHERE problem_id IN chosen;"
    /* The search starts from the winners of like problems. */
    "INSERT INTO main.trials SELECT * FROM whole.trials WHERE id IN (SELECT trial_id FROM whole.answers a"
    " CROSS JOIN whole.problems p ON p.id = a.problem_id WHERE p.op IN named AND p.id NOT IN chosen"
    " ORDER BY a.problem_id DESC LIMIT 200);"
    "INSERT INTO main.problems SELECT * FROM whole.problems"
    " WHERE id IN (SELECT id FROM chosen UNION SELECT problem_id FROM main.trials);"
    "INSERT INTO main.history SELECT * FROM whole.history WHERE problem_id IN chosen;"
    "INSERT INTO main.claims SELECT * FROM whole.claims WHERE problem_id IN chosen AND trial_id IS NOT NULL;"
    "INSERT INTO main.answers SELECT * FROM whole.answers WHERE problem_id IN chosen;"
    "INSERT INTO main.pin_states SELECT * FROM whole.pin_states WHERE problem_id IN chosen;"
    "INSERT INTO main.pins SELECT * FROM whole.pins WHERE problem_id IN chosen;"
    "INSERT INTO main.operations SELECT * FROM whole.operations WHERE id IN (SELECT operation_id FROM main.trials"
    " UNION SELECT operation_id FROM main.history UNION SELECT operation_id FROM main.pins"
    " UNION SELECT operation_id FROM main.registrations);"
    "INSERT INTO main.jobs SELECT * FROM whole.jobs WHERE id IN (SELECT job_id FROM main.trials"
    " UNION SELECT job_id FROM main.history UNION SELECT job_id FROM main.claims);"
    SET_UNFINISHED_ASIDE;
/* clang-format on */

static enum hone_status fill(struct connection *seed, const struct original *original, const void *problems,
                             struct hone_error *err)
{
    int64_t version;
    HONE_TRY(hone_sql_migrate(seed, 0, hone_schema_version, err));
    HONE_TRY(hone_sql_run(seed, err, "ATTACH ? AS whole", "t", original->uri));
    HONE_TRY(hone_sql_script(seed, "BEGIN; CREATE TEMP TABLE asked (sizes, names, UNIQUE (sizes, names))", err));
    HONE_TRY(hone_sql_integer(&version, seed, err, "PRAGMA whole.user_version", ""));
    if (version != (int64_t)hone_schema_version)
        return hone_fail(err, HONE_INVALID,
                         "it is not a store of this version of hone; the daemon upgrades an older one");
    HONE_TRY(hone_sql_run(seed, err, take_problems, "j", problems));
    HONE_TRY(hone_sql_script(seed, take_rows, err));
    HONE_TRY(hone_sql_pack(seed, original->blobs.path, err));
    return hone_sql_script(seed, "COMMIT", err);
}

enum hone_status hone_store_write_seed(const char *from, const cJSON *problems, const char *to, struct hone_error *err)
{
    HONE_TRY_IN(hone_sql_write_copy(from, to, fill, problems, err), err, "cannot make a seed from %s", from);
    return HONE_OK;
}
