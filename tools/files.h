/* tools/files.h: files that the user asks for. As with msTuner, a new file has mode 0640, missing directories are made
 * with mode 0750, and a path that is a link or anything else but a regular file is refused as HONE_INVALID. So is one
 * of the live store's files. */
#ifndef HONE_TOOLS_FILES_H
#define HONE_TOOLS_FILES_H

#include "core/error.h"

#include <stdio.h>

/* Finds out whether `path` can be written, and changes no file. It makes the directories. */
enum hone_status cli_file_check(const char *path, struct hone_error *err);

/* Creates or empties the file. On failure, returns NULL. */
FILE *cli_file_open(const char *path, struct hone_error *err);

/* Closes it in any case, and fails if any write did. */
enum hone_status cli_file_close(FILE *file, const char *path, struct hone_error *err);

/* Has `write` fill a new file beside `path`, which then takes its place and keeps its mode. A reader sees the old
 * content or the new, and a failure leaves the old. */
enum hone_status cli_file_replace(const char *path, enum hone_status (*write)(FILE *, void *, struct hone_error *),
                                  void *context, struct hone_error *err);

#endif
