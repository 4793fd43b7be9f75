/* store/shape_index.h: what the triggers that fill the index of shapes and the queries that search it agree on.
 * Private to store/.
 *
 * The index is an R*Tree with a small box for each answer. Its first axis is the family. The next three are the
 * logarithms of the first three sizes, in order of name. The last is the sum of the logarithms of all further sizes,
 * and never overstates a distance. The boxes are not points, since the tree chooses its splits by volume. */
#ifndef HONE_STORE_SHAPE_INDEX_H
#define HONE_STORE_SHAPE_INDEX_H

#include "core/alignment.h"

#define SQL_TEXT(token) #token
#define SQL_NUMBER(macro) SQL_TEXT(macro)

#define SIZE_AXES 4
#define BOX_WIDTH 0.004
/* Wider than any shapes lie apart, so that the tree keeps families in nodes of their own. */
#define FAMILY_SPACING 64
/* A box's id is its problem's, followed by this many bits of its model's. */
#define MODEL_BITS 24

/* One spelling of a problem's JSON columns without its sizes' values and its alignment. */
#define KIN_OF(shape, tensors, attributes)                                                                             \
    "(SELECT coalesce(group_concat(part, ' '), '') FROM (SELECT key AS part FROM json_each(" shape ")"                 \
    " UNION ALL SELECT key || '=' || value FROM json_each(" tensors ")"                                                \
    " UNION ALL SELECT key || '=' || json_quote(value) FROM json_each(" attributes ")"                                 \
    " WHERE key != '" HONE_UNALIGNED "' ORDER BY 1))"

#endif
