#!/bin/sh
# Prints a C table of the given files, for ops/layers.h.
set -eu
echo '#include "ops/layers.h"'
echo 'const struct hone_embedded_file hone_embedded_files[] = {'
for file in "$@"; do
    echo "{ \"$file\","
    sed -e 's/[\\"?]/\\&/g' -e 's/^/"/' -e 's/$/\\n"/' "$file"
    echo '},'
done
echo '{ NULL, NULL } };'
