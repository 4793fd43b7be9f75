/* proto/import.h: constants of the `import` method. */
#ifndef HONE_PROTO_IMPORT_H
#define HONE_PROTO_IMPORT_H

#define HONE_MAX_IMPORT_ROWS 1000000

/* How the first line of a blob of rows starts. The daemon deletes the blob, so the rest of that line sets it apart from
 * another client's. */
#define HONE_IMPORT_BLOB_START "hone import"

#endif
