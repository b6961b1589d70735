/* `skyburst schema`: prints the JSON Schema of scene files. */
#include "cli/print.h"
#include "commands/subcommand.h"
#include "platform/options.h"
#include "reference/json_schema.h"

static const sb_usage usage = {
    "skyburst schema",
    "",
    "Prints the JSON Schema of scene files, with which a text editor completes and checks them. It "
    "knows each key only in the reference's spelling. A server has it at /schema.json.",
    (const sb_option[]){{0}},
    0,
    0,
    "Example:\n  skyburst schema > scene.schema.json\n"};

static int schema(int argc, char **argv) {
    int status;
    if (!sb_options_parse(&usage, argc, argv, NULL, &(sb_texts){0}, &status)) {
        return status;
    }
    sb_buffer text = {0};
    sb_json_schema_write(&text);
    return sb_print_result(usage.program, &text);
}

const sb_subcommand sb_subcommand_schema = {"schema", "Print the JSON Schema of scene files.",
                                            schema};
