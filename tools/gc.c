#include "tools/cli.h"

enum hone_status cli_gc(struct cli *cli, struct hone_error *err)
{
    return hone_fail(err, HONE_UNSUPPORTED, "not written yet");
}
