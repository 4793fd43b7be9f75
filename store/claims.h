/* store/claims.h: SQL that the schema and the merge share. Private to store/.
 *
 * Each answer that is ever written is a claim. Writing or withdrawing an answer retires the claims that the store knows
 * at that problem and model, so claims stand side by side only if neither's store knew of the other. Claims are only
 * added and retired, which makes the outcome of merging them the same in any order. */
#ifndef HONE_STORE_CLAIMS_H
#define HONE_STORE_CLAIMS_H

#define STAMP_COLUMN(name) name " INTEGER NOT NULL DEFAULT 0 CHECK (" name " BETWEEN 0 AND 1 << 62)"

/* Microseconds since 1970, but after `previous` even if the clock has gone back. The last digits are random, which
 * keeps the stamps of different stores apart. */
#define STAMP_AFTER(previous)                                                                                          \
    "(max(CAST((julianday() - 2440587.5) * 864e5 AS INTEGER) * 1000, coalesce(" previous ", 0))"                       \
    " + 1 + abs(random() % 1000))"

#define RETIRE_CLAIMS                                                                                                  \
    "UPDATE claims SET (trial_id, job_id, time_ns, default_time_ns, updated, failures)"                                \
    " = (NULL, NULL, NULL, NULL, NULL, NULL) WHERE trial_id IS NOT NULL"

/* How often the config of a claim was wrong or crashed on its fingerprint; on any of the model's, if it is imported. */
#define FAILURES_OF(claim)                                                                                             \
    "(SELECT count(*) FROM trials w CROSS JOIN devices d CROSS JOIN trials f INDEXED BY trial_identity\n"              \
    "    WHERE w.id = " claim ".trial_id AND d.model_id = " claim ".model_id\n"                                        \
    "      AND (d.id = w.device_id OR w.method = 'imported') AND f.problem_id = w.problem_id AND f.device_id = d.id\n" \
    "      AND f.operation_id = w.operation_id AND f.config = w.config AND f.status IN ('wrong', 'crash'))"

#endif
