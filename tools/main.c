/* The hone command: a client of the daemon. */
#include "proto/rpc.h"
#include "tools/command_line.h"
#include "tools/help.h"
#include "tools/output.h"

#include <stdlib.h>

static enum hone_status run(struct cli *cli, int argc, char **argv, struct hone_error *err)
{
    HONE_TRY(cli_parse(cli, argc, argv, err));
    if (hone_json_flag(cli->options, "--version")) {
        puts(cli->json ? "{\"version\":\"" HONE_VERSION "\"}" : "hone " HONE_VERSION);
    } else if (hone_json_flag(cli->options, "--help")) {
        cli_help(stdout, cli->command);
    } else if (cli->command) {
        HONE_TRY(cli->command->run(cli, err));
    } else {
        cli_help(stderr, NULL);
        cli->exit = CLI_BAD_INPUT;
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return hone_fail(err, HONE_IO, "cannot write to standard output: %m");
    return HONE_OK;
}

int main(int argc, char **argv)
{
    struct cli cli = { 0 };
    struct hone_error err = { 0 };
    hone_json_watch_memory();
    enum hone_status status = run(&cli, argc, argv, &err);
    if (status != HONE_OK) {
        cli_note("%s", err.message);
        cli.exit = status < HONE_NOMEM ? CLI_BAD_INPUT : CLI_TROUBLE;
    }
    hone_remote_close(&cli.remote);
    cJSON_Delete(cli.options);
    free(cli.args);
    return (int)cli.exit;
}
