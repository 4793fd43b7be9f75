#!/bin/sh
# Usage: embed.sh PAGE.html STYLE.css SCRIPT.js...
# Prints the C of tools/report/page.h: the page with its style and scripts in place, cut in two where the data goes.
set -eu
page=$1 style=$2
shift 2

# How a Content-Security-Policy names an element that holds a line break and then these files.
digest() {
    { echo; cat "$@"; } | sha256sum | cut -d ' ' -f 1 | tr a-f A-F | basenc --decode --base16 | base64
}

echo '#include "tools/report/page.h"'
echo 'const char cli_page_opening[] ='
sed -e "s|@STYLE_DIGEST@|$(digest "$style")|" -e "s|@SCRIPT_DIGEST@|$(digest "$@")|" "$page" |
    while IFS= read -r line; do
        case $line in
        @STYLE@) cat "$style" ;;
        @SCRIPT@) cat "$@" ;;
        *) printf '%s\n' "$line" ;;
        esac
    done |
    sed -e 's/[\\"?]/\\&/g' -e 's/^/"/' -e 's/$/\\n"/' -e 's/^"@DATA@\\n"$/; const char cli_page_closing[] =/'
echo ';'
