/* A recording, and on into the analysis and a view. The first byte chooses the command. Each part
 * after it is a letter for a chunk's type and its body, which get a checksum and deflate here; or
 * the rest is a whole file, for the frame itself. */
#include "fuzz.h"

#include "cli/command.h"
#include "profile/chunk.h"

extern const struct command report_command, annotate_command, flame_command, diff_command,
    script_command, export_command, info_command;

enum { WORD_LIMIT = 10 };

#define IT "-i", "FILE"

static const struct {
    const struct command *command;
    const char *words[WORD_LIMIT];
} command_lines[] = {
    {&info_command, {IT}},
    {&info_command, {IT, "--format", "json"}},
    {&report_command, {IT, "--stdio"}},
    {&report_command, {IT, "--format", "json"}},
    {&report_command, {IT, "--stdio", "--children", "-g", "caller"}},
    {&report_command, {IT, "--stdio", "--no-children", "-g", "callee"}},
    {&report_command, {IT, "--stdio", "--sort", "comm,pid,tid,cpu,dso,srcline"}},
    {&report_command, {IT, "--stdio", "--time", "10%-60%", "--focus", "main"}},
    {&script_command, {IT}},
    {&script_command, {IT, "-D"}},
    {&export_command, {IT, "--format", "folded"}},
    {&export_command, {IT, "--format", "pprof"}},
    {&export_command, {IT, "--format", "speedscope"}},
    {&flame_command, {IT, "-o", "-"}},
    {&flame_command, {IT, "-o", "-", "--format", "svg"}},
    {&diff_command, {"FILE", "FILE"}},
    {&diff_command, {"FILE", "FILE", "--format", "json"}},
    {&annotate_command, {IT, "--stdio"}},
    {&annotate_command, {IT, "--format", "json"}},
};

static enum chunk_type type_of(uint8_t letter) {
    return letter == 'G'   ? CHUNK_SEGMENT
           : letter == 'D' ? CHUNK_DICTIONARY
           : letter == 'S' ? CHUNK_SAMPLES
           : letter == 'E' ? CHUNK_END
                           : (enum chunk_type)letter;
}

static void add_frame(struct cursor input, struct buffer *out) {
    struct chunk_encoder *encoder = chunk_encoder_new(COMPRESS_SMALL);
    file_header_encode(out);
    while (input.left) {
        struct cursor part = fuzz_next_part(&input);
        enum chunk_type type = type_of(cursor_u8(&part));
        struct buffer body = {(uint8_t *)part.next, part.left};
        chunk_encode(encoder, type, &body, &(u64_vec){0}, out);
    }
    chunk_encoder_free(encoder);
}

static void run_command(size_t choice, FILE *file) {
    struct fuzz_path path = fuzz_path_of(file);
    char *words[WORD_LIMIT + 1] = {0};
    for (size_t i = 0; i < WORD_LIMIT && command_lines[choice].words[i]; i++) {
        const char *word = command_lines[choice].words[i];
        words[i] = strcmp(word, "FILE") != 0 ? (char *)word : path.text;
    }
    command_lines[choice].command->run(command_lines[choice].command, words);
}

void fuzz(struct cursor input) {
    size_t choice = cursor_u8(&input) % COUNT_OF(command_lines);
    struct buffer bytes = {0};
    if (input.left && *input.next == (uint8_t)*FORMAT_MAGIC)
        buffer_append(&bytes, input.next, input.left);
    else
        add_frame(input, &bytes);
    FILE *file = fuzz_file(cursor_over(bytes.items, bytes.count));
    struct profile *profile = profile_new();
    if (profile_add(profile, file, "it", NULL)) {
        fuzz_check_profile(profile);
        run_command(choice, file);
    }
    profile_free(profile);
    vec_free(&bytes);
}
