/* store/upkeep.h: copying, merging and thinning stores; docs/upkeep.md gives the rules. Every call blocks on disk.
 *
 * A copy is one self-contained file: it has no write-ahead log, and the data files that its operations need are packed
 * into it from the folder `blobs` beside the original. */
#ifndef HONE_STORE_UPKEEP_H
#define HONE_STORE_UPKEEP_H

#include "store/store.h"

/* snapshot.c: copies the store at `from`, which a daemon may be writing and which is left untouched, as it is at one
 * moment. `to` is replaced atomically, or stays as it was. HONE_INVALID if `from` is no store, or is damaged. */
enum hone_status hone_store_snapshot(const char *from, const char *to, struct hone_error *err);

/* seed.c: the same, but keeps only what helps to tune and check `problems`: their trials, answers, pins and history,
 * the winners of some others, and the registered operations. `problems` is [{"shape", "op"?}…], where other members
 * are ignored: each selects the stored problems of that shape, whatever their tensors, attributes and devices. */
enum hone_status hone_store_write_seed(const char *from, const cJSON *problems, const char *to, struct hone_error *err);

/* merge.c: folds in the copy at `path`, all or nothing, and unpacks its data files into the folder `blobs`. The copy
 * is not trusted, and may be changed. Other writers wait meanwhile; readers do not.
 *
 * Gives {"jobs", "trials", "answers", "withdrawn", "pins", "history", "nights"}, which count what was new or changed,
 * and "job_numbers": [[there, here]…] for the copy's latest 1,000 jobs. On failure, returns NULL. */
cJSON *hone_store_merge(struct hone_store *store, const char *path, const char *blobs, struct hone_error *err);

/* gc.c: drops what jobs that ended at least `keep_seconds` ago have left, and shrinks the file if that is worthwhile.
 * Other writers wait meanwhile. Gives {"requests", "trials", "sample_sets", "jobs"}, which count what went,
 * {"bytes_before", "bytes_after"}, and "needed_blobs": a text with the hashes of the data files that must stay. */
cJSON *hone_store_gc(struct hone_store *store, double keep_seconds, bool dry_run, struct hone_error *err);

#endif
