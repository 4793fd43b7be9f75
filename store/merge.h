/* store/merge.h: the steps of a merge. Private to store/.
 *
 * The copy is attached to the writer as `there`. For each table that has ids, scratch.TABLE_ids maps them to ours. */
#ifndef HONE_STORE_MERGE_H
#define HONE_STORE_MERGE_H

#include "store/copies.h"

struct merged_table {
    const char *name;
    const char *key;    /* the columns that tell a row in any store, once its references are ours */
    const char *better; /* whether the row n that comes replaces the row o that is here; NULL if rows never change */
    const char *sound;  /* what a row must meet besides the schema's constraints, or NULL */
};

/* merge_tables.c: each comes after those that it refers to. The last has no name. */
extern const struct merged_table hone_merged_tables[];

/* merge_check.c: finds out whether the copy may be trusted, upgrades it, and sets its unfinished jobs aside. */
enum hone_status hone_merge_check(struct connection *copy, struct hone_error *err);

/* merge_rows.c: `changed` counts the rows that were added or replaced. */
enum hone_status hone_merge_rows(struct connection *writer, const struct merged_table *table, int64_t *changed,
                                 struct hone_error *err);

/* merge_answers.c: brings answers, pins and registrations into line with the merged rows, and adds how many changed to
 * `tally`, which has the counts of hone_merge_rows() by table. */
enum hone_status hone_merge_settle(struct connection *writer, cJSON *tally, struct hone_error *err);

#endif
