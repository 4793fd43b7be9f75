/* The manual pages, the completion and the docs, against the table of commands; and --version. */
#include "proto/rpc.h"
#include "tests/support/process.h"
#include "tools/cli.h"

#define PAGES HONE_BUILD_DIR "/man/"

static const char *bash(const char *script)
{
    write_file("script.sh", script);
    const struct process *shell = expect_exit(0, start("/bin/bash", "script.sh"));
    assert_string_equal(shell->err, "");
    return shell->out;
}

static const char *render(const char *page)
{
    return bash(format("groff -man -ww -Tascii -P-cbou -rLL=200n -rHY=0 " PAGES "%s", page));
}

/* A line for each choice, with a newline before the first too. */
static const char *complete(const char *words)
{
    return bash(format(". " HONE_SOURCE_DIR "/packaging/hone.bash\n"
                       "COMP_WORDS=(hone %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
                       "_hone " HONE_BUILD_DIR "/hone; echo; printf '%%s\\n' \"${COMPREPLY[@]}\"",
                       words));
}

static const char *section_on(const char *page, const struct cli_command *command)
{
    const char *begin =
        strstr(page, format("\n   hone %s%s%s\n", command->name, *command->usage ? " " : "", command->usage));
    if (!begin)
        give_up("hone(1) lacks %s", command->name);
    const char *end = strstr(begin + 1, "\n   hone ");
    return format("%.*s", (int)((end ? end : strstr(begin, "\nEXIT")) - begin), begin);
}

static void every_command_and_option_is_described_and_completed(void **state)
{
    const char *page = render("hone.1"), *names = complete("''"), *general = complete("--");
    const char *docs = read_file(HONE_SOURCE_DIR "/docs/command-line.md");
    assert_string_equal(general, "\n--json\n--help\n--version\n");
    for (const struct cli_command *command = cli_commands; command < cli_commands + cli_command_count; command++) {
        const char *section = section_on(page, command), *options = complete(format("%s --", command->name));
        assert_contains(section, command->summary + 1);
        assert_contains(names, format("\n%s\n", command->name));
        assert_contains(docs, format("`%s", command->name));
        for (const char *line = expect_hone(0, "%s --help", command->name)->out; (line = strstr(line + 1, "\n  --"));) {
            const char *option = format("%.*s", (int)strcspn(line + 3, " "), line + 3);
            assert_contains(options, format("\n%s\n", option));
            assert_contains(strstr(general, format("\n%s\n", option)) ? page : section, format("\n       %s", option));
        }
    }
    assert_int_equal(count_files("hone.*"), 0);
}

static void completion_follows_the_line(void **state)
{
    assert_string_equal(complete("--json doc"), "\ndoctor\n");
    assert_string_equal(complete("tune gemm --tri"), "\n--trials\n");
    assert_string_equal(complete("best gemm --tri"), "\n\n");
    assert_string_equal(complete("nightly r"), "\nrun\nremove\n");
    assert_string_equal(complete("tune --shapes ''"), "\n\n");
    assert_string_equal(complete("nightly --sbatch = --"), "\n\n");
}

static void the_other_pages_have_their_parts(void **state)
{
    assert_contains(render("honed.1"), "--config FILE");
    assert_contains(render("hone-worker.1"), "hone " HONE_VERSION);
    assert_contains(render("hone.conf.5"), "#cache_size = 1G");
    assert_contains(render("libhone.3"), "hone_look_up(");
}

static void each_program_gives_its_version(void **state)
{
    static const char *const programs[] = { "hone", "honed", "hone-worker" };
    for (size_t i = 0; i < HONE_COUNT(programs); i++)
        assert_string_equal(expect_exit(0, start(programs[i], "--version"))->out,
                            format("%s " HONE_VERSION "\n", programs[i]));
    assert_string_equal(text_at(hone_json("--version"), "version"), HONE_VERSION);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        home_test(every_command_and_option_is_described_and_completed),
        home_test(completion_follows_the_line),
        home_test(the_other_pages_have_their_parts),
        home_test(each_program_gives_its_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
