/* client/library/holds.h: keeping a shared entry alive without writing to memory that other threads use.
 *
 * A thread holds an entry by noting its address in a slot of its own. Whoever takes the entry out of its table turns
 * all such notes into counted references. A hold is a note or a count, and any one may be given up for another, so a
 * thread may release what another acquired. */
#ifndef HONE_CLIENT_LIBRARY_HOLDS_H
#define HONE_CLIENT_LIBRARY_HOLDS_H

#include "client/library/entry.h"

struct hone_holder;

/* The calling thread's slots, or NULL if memory ran out. A later thread may inherit them. */
struct hone_holder *hone_holder(void);

/* Holds the entry in `cell`. NULL if there is none, or if it is being replaced. */
struct hone_entry *hone_hold(struct hone_holder *holder, _Atomic(struct hone_entry *) *cell);
void hone_unhold(struct hone_entry *entry);

/* Under HONE_LOCK_TABLES: puts `entry`, which may be NULL and is in no other cell, in place of what `cell` had. */
void hone_cell_replace(_Atomic(struct hone_entry *) *cell, struct hone_entry *entry);

#endif
